// A track's mesh, taken out of the scene graph and regrouped by look and place.
#pragma once

#include <vector>

#include "scene_graph.h"

constexpr int kLayers = 3;

struct Vertex { float position[3], normal[3], colour[4], texture_points[kLayers][2]; };

struct Look {
  Material* material;
  unsigned extra_textures[kLayers - 1];  // 0 for none
  bool one_sided, blended, has_holes;
};

// The triangles of one look in one cell of the ground.
struct Piece {
  int look;
  float centre[3], radius;
  unsigned first_index, index_count;
};

struct Scenery {
  std::vector<Vertex> vertices;
  std::vector<unsigned> indices;
  std::vector<Look> looks;
  std::vector<Piece> pieces;
  unsigned vertex_buffer, index_buffer;  // OpenGL's copies
};

// What it takes is hidden in the graph. Anything unusual stays there for TORCS to draw.
Scenery take_scenery(Node* land);
