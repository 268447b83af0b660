// The parts of plib's scene graph, and of TORCS's additions to it, that a track's mesh is made of.
#pragma once

#include "torcs.h"

struct List {
  FIELD(unsigned, count, 40, ssgSimpleList, total)
  FIELD(void*, items, 56, ssgSimpleList, list)
};

struct Texture {
  FIELD(unsigned, handle, 52, ssgTexture, handle)
  FIELD(bool, has_alpha, 68, ssgTexture, has_alpha)
};

struct Material {
  enum { kBlend = 1 << 3 };
  FIELD(int, translucent, 40, ssgState, translucent)
  FIELD(char, first_setting, 72, ssgSimpleState, dont_care)
  FIELD(int, enabled, 76, ssgSimpleState, enables)
  FIELD(Texture*, texture, 80, ssgSimpleState, texture)
  FIELD(float, last_setting, 168, ssgSimpleState, alpha_clamp)
};

struct Node {
  enum { kBranch = 0x40, kTransform = 0x1000 };
  const char* virtual_table;
  FIELD(int, kind, 16, ssgBase, type)
  FIELD(int, shown, 72, ssgEntity, traversal_mask)
  // Of a branch.
  FIELD(unsigned, child_count, 128, ssgBranch, kids.total)
  FIELD(Node**, children, 144, ssgBranch, kids.entity_list)
  FIELD(float, matrix, 152, ssgTransform, transform)
  // Of a mesh.
  FIELD(int, one_sided, 116, ssgLeaf, cull_face)
  FIELD(Material*, material, 120, ssgLeaf, state)
  FIELD(unsigned, primitive, 128, ssgVtxTable, gltype)
  FIELD(List*, positions, 184, ssgVtxTable, vertices)
  FIELD(List*, normals, 192, ssgVtxTable, normals)
  FIELD(List*, texture_points, 200, ssgVtxTable, texcoords)
  FIELD(List*, colours, 208, ssgVtxTable, colours)
  // Of plib's indexed mesh.
  FIELD(List*, indices, 216, ssgVtxArray, indices)
  // Of TORCS's mesh, which may be in strips and have two more layers of texture.
  enum { kInStrips = 1 };
  FIELD(Material*, first_extra_material, 216, grVtxTable, state1)
  FIELD(int, storage, 240, grVtxTable, internalType)
  FIELD(List*, strip_indices, 248, grVtxTable, indices)
  FIELD(List*, strip_lengths, 256, grVtxTable, stripes)
  FIELD(List*, first_extra_points, 272, grVtxTable, texcoords1)
  FIELD(int, layers, 296, grVtxTable, numMapLevel)
};
