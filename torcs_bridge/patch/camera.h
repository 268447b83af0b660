#pragma once

void open_camera();
void take_picture();

// A function of TORCS's graphics module, also one that the patch replaces.
void* graphics_symbol(const char* symbol);
