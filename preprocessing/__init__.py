"""From camera frames to network inputs. Arrays in, arrays out."""
