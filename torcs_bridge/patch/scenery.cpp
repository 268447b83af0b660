#include "scenery.h"

#include <GL/gl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <string>

#include "camera.h"

namespace {

constexpr float kCellM = 48;
using Matrix = std::array<float, 16>;

// Beside the offset to the top and the type information, an object points at its class's table.
const char* table_of(const char* symbol) { return static_cast<const char*>(graphics_symbol(symbol)) + 2 * sizeof(void*); }

void transform(const Matrix& m, const float* from, float w, float* to) {
  for (int i = 0; i < 3; i++) to[i] = m[i] * from[0] + m[4 + i] * from[1] + m[8 + i] * from[2] + m[12 + i] * w;
}

// A list of one item holds it for every vertex.
void read(List* list, unsigned index, int floats, float* to) {
  if (list->count()) std::copy_n(static_cast<float*>(list->items()) + std::min(index, list->count() - 1) * floats, floats, to);
}

class Taker {
 public:
  void visit(Node* node, Matrix matrix) {
    if (!(node->kind() & Node::kBranch)) {
      if (take(node, matrix)) node->shown() = 0;
      return;
    }
    if (node->kind() & Node::kTransform) {
      Matrix outer = matrix;
      for (int column = 0; column < 4; column++) transform(outer, &node->matrix() + 4 * column, column == 3, &matrix[4 * column]);
    }
    Node **first = node->children(), **last = first + node->child_count();
    for (Node** child = first; child != last; child++) visit(*child, matrix);
    if (std::none_of(first, last, [](Node* child) { return child->shown(); })) node->shown() = 0;
  }

  Scenery finish() {
    for (auto& [key, indices] : cells) {
      float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
      for (unsigned index : indices)
        for (int i = 0; i < 3; i++) {
          low[i] = std::min(low[i], scenery.vertices[index].position[i]);
          high[i] = std::max(high[i], scenery.vertices[index].position[i]);
        }
      scenery.pieces.push_back({key[0], {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2},
                                std::hypot(high[0] - low[0], high[1] - low[1], high[2] - low[2]) / 2,
                                unsigned(scenery.indices.size()), unsigned(indices.size())});
      scenery.indices.insert(scenery.indices.end(), indices.begin(), indices.end());
    }
    return std::move(scenery);
  }

 private:
  bool take(Node* mesh, const Matrix& matrix) {
    bool of_torcs = mesh->virtual_table == torcs_mesh, indexed = mesh->virtual_table == indexed_mesh;
    if (!of_torcs && !indexed && mesh->virtual_table != plain_mesh) return false;
    unsigned primitive = mesh->primitive();
    if (!mesh->material() || mesh->material()->translucent() || !mesh->normals()->count() ||
        primitive < GL_TRIANGLES || primitive > GL_TRIANGLE_FAN)
      return false;
    int layers = of_torcs ? std::min(mesh->layers(), kLayers) : 1, look = look_of(mesh, layers);
    unsigned base = scenery.vertices.size(), count = mesh->positions()->count();
    for (unsigned i = 0; i < count; i++) add_vertex(mesh, i, layers, matrix);

    bool in_strips = of_torcs && mesh->storage() == Node::kInStrips;
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (in_strips || indexed) order = numbers(in_strips ? mesh->strip_indices() : mesh->indices());
    for (unsigned& index : order) index = base + std::min(index, count - 1);
    const unsigned* run = order.data();
    for (unsigned length : in_strips ? numbers(mesh->strip_lengths()) : std::vector{unsigned(order.size())}) {
      for (unsigned i = 2; i < length; i += primitive == GL_TRIANGLES ? 3 : 1) {
        if (primitive == GL_TRIANGLE_FAN) add_triangle(look, run[0], run[i - 1], run[i]);
        else if (primitive == GL_TRIANGLE_STRIP && i % 2) add_triangle(look, run[i - 1], run[i - 2], run[i]);
        else add_triangle(look, run[i - 2], run[i - 1], run[i]);
      }
      run += length;
    }
    return true;
  }

  static std::vector<unsigned> numbers(List* list) {
    auto first = static_cast<unsigned short*>(list->items());
    return {first, first + list->count()};
  }

  // Every mesh has a material of its own, so materials are compared by their settings.
  int look_of(Node* mesh, int layers) {
    Material* material = mesh->material();
    Look look{material, {}, bool(mesh->one_sided()), bool(material->enabled() & Material::kBlend),
              material->texture() && material->texture()->has_alpha()};
    std::string key(&material->first_setting(), reinterpret_cast<char*>(&material->last_setting() + 1));
    for (int i = 1; i < layers; i++) {
      Texture* texture = (&mesh->first_extra_material())[i - 1]->texture();
      key += std::to_string(look.extra_textures[i - 1] = texture ? texture->handle() : 0) + " ";
    }
    auto [found, is_new] = looks.emplace(key + char(look.one_sided), scenery.looks.size());
    if (is_new) scenery.looks.push_back(look);
    return found->second;
  }

  void add_vertex(Node* mesh, unsigned index, int layers, const Matrix& matrix) {
    Vertex& vertex = scenery.vertices.emplace_back(Vertex{{}, {}, {1, 1, 1, 1}, {}});
    float position[3] = {}, normal[3] = {};
    read(mesh->positions(), index, 3, position);
    read(mesh->normals(), index, 3, normal);
    transform(matrix, position, 1, vertex.position);
    transform(matrix, normal, 0, vertex.normal);
    read(mesh->colours(), index, 4, vertex.colour);
    for (int i = 0; i < layers; i++)
      read(i ? (&mesh->first_extra_points())[i - 1] : mesh->texture_points(), index, 2, vertex.texture_points[i]);
  }

  void add_triangle(int look, unsigned a, unsigned b, unsigned c) {
    if (a == b || b == c || a == c) return;
    auto cell = [&](int axis) {
      auto at = [&](unsigned index) { return scenery.vertices[index].position[axis]; };
      return int(std::floor((at(a) + at(b) + at(c)) / 3 / kCellM));
    };
    std::vector<unsigned>& indices = cells[{look, cell(0), cell(1)}];
    indices.insert(indices.end(), {a, b, c});
  }

  const char *torcs_mesh = table_of("_ZTV10grVtxTable"), *indexed_mesh = table_of("_ZTV11ssgVtxArray"),
             *plain_mesh = table_of("_ZTV11ssgVtxTable");
  Scenery scenery;
  std::map<std::string, int> looks;
  std::map<std::array<int, 3>, std::vector<unsigned>> cells;
};

}  // namespace

Scenery take_scenery(Node* land) {
  Taker taker;
  taker.visit(land, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1});
  return taker.finish();
}
