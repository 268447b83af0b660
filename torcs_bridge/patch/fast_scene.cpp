// Draws TORCS's scene in an order that spares a software rasteriser most hidden pixels: solid scenery from
// near to far, then the sky where it still shows, then everything blended in TORCS's own order.
#include <GL/gl.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <vector>

#include "camera.h"
#include "channel.h"
#include "torcs.h"

using Method = void (*)(void*);
#define STOCK(symbol) static auto stock = reinterpret_cast<Method>(graphics_symbol(symbol))

struct Material {
  enum { kBlend = 1 << 3, kAlphaTest = 1 << 4 };
  FIELD(int, enabled, 76, ssgSimpleState, enables)
};

struct Sphere { float centre[3], radius; };

struct Mesh {
  FIELD(Sphere, bounds, 96, ssgLeaf, bsphere)
  FIELD(Material*, material, 120, ssgLeaf, state)
};

struct Scenery { bool solid; GLuint list; };
struct Queued { Mesh* mesh; float far_side_m, matrix[16]; };

static std::unordered_map<void*, Scenery> scenery;
static std::vector<Queued> queue;
static bool collecting;
static void *scene_camera, *sky_camera;

// Scenery never changes, so its vertices go to OpenGL once.
static void send_vertices(void* mesh, Method stock) {
  auto known = scenery.find(mesh);
  if (known == scenery.end()) return stock(mesh);
  GLuint& list = known->second.list;
  if (!list) {
    glNewList(list = glGenLists(1), GL_COMPILE);
    stock(mesh);
    glEndList();
  }
  glCallList(list);
}

#define CACHE_VERTICES(name, symbol) \
  void name(void* mesh) asm(symbol); \
  void name(void* mesh) {            \
    STOCK(symbol);                   \
    send_vertices(mesh, stock);      \
  }
CACHE_VERTICES(send_strips, "_ZN10grVtxTable19draw_geometry_arrayEv")
CACHE_VERTICES(send_layered, "_ZN10grVtxTable19draw_geometry_multiEv")
CACHE_VERTICES(send_plain, "_ZN11ssgVtxTable13draw_geometryEv")

static void draw_now(Mesh* mesh) {
  STOCK("_ZN10grVtxTable4drawEv");
  stock(mesh);
}

static void collect(Mesh* mesh) {
  Material* material = mesh->material();
  bool solid = material && !(material->enabled() & (Material::kBlend | Material::kAlphaTest));
  scenery[mesh].solid = solid;
  if (!solid) return;
  Queued& queued = queue.emplace_back(Queued{mesh});
  const float *m = queued.matrix, *centre = mesh->bounds().centre;
  glGetFloatv(GL_MODELVIEW_MATRIX, queued.matrix);
  auto seen = [&](int i) { return m[i] * centre[0] + m[4 + i] * centre[1] + m[8 + i] * centre[2] + m[12 + i]; };
  queued.far_side_m = std::hypot(seen(0), seen(1), seen(2)) + mesh->bounds().radius;
}

void draw_mesh(Mesh* mesh) asm("_ZN10grVtxTable4drawEv");
void draw_mesh(Mesh* mesh) {
  if (collecting) return collect(mesh);
  auto known = scenery.find(mesh);
  if (known == scenery.end() || !known->second.solid) draw_now(mesh);
}

static void draw_sky_now() {
  static auto stock = reinterpret_cast<void (*)(void*, void*)>(
      graphics_symbol("_Z16grDrawBackgroundP9cGrCameraP16cGrBackgroundCam"));
  stock(scene_camera, sky_camera);
}

void draw_sky(void* camera, void* its_own_camera) asm("_Z16grDrawBackgroundP9cGrCameraP16cGrBackgroundCam");
void draw_sky(void* camera, void* its_own_camera) {
  scene_camera = camera;
  sky_camera = its_own_camera;
  if (!channel().header.tuned) return draw_sky_now();
  // Drawn into nothing: the scenery's lighting relies on the state that the sky leaves behind.
  glPushAttrib(GL_SCISSOR_BIT);
  glScissor(0, 0, 0, 0);
  draw_sky_now();
  glPopAttrib();
}

// The nearest possible depth makes every later fragment there fail before it is shaded.
static void block_unwanted_pixels() {
  glPushAttrib(GL_SCISSOR_BIT | GL_DEPTH_BUFFER_BIT);
  glClearDepth(0);
  for (int i = 0; i < channel().header.blocked_count; i++) {
    Box box = channel().blocked[i];
    glScissor(box.left, channel().header.height - box.top - box.height, box.width, box.height);
    glClear(GL_DEPTH_BUFFER_BIT);
  }
  glPopAttrib();
}

static void draw_solid_scenery() {
  static auto traverse = reinterpret_cast<Method>(graphics_symbol("_Z14ssgCullAndDrawP9ssgBranch"));
  static auto land = static_cast<void**>(graphics_symbol("LandAnchor"));
  queue.clear();
  collecting = true;
  traverse(*land);
  collecting = false;
  std::stable_sort(queue.begin(), queue.end(), [](auto& a, auto& b) { return a.far_side_m < b.far_side_m; });
  glMatrixMode(GL_MODELVIEW);
  for (size_t i = 0; i < queue.size(); i++) {
    // Loading even an unchanged matrix makes the driver rebuild its lighting constants.
    if (!i || memcmp(queue[i].matrix, queue[i - 1].matrix, sizeof Queued::matrix)) glLoadMatrixf(queue[i].matrix);
    draw_now(queue[i].mesh);
    if (i == queue.size() / 8) glFlush();  // The near meshes fill most pixels: start the rasteriser on them.
  }
}

static void draw_sky_behind() {
  static auto project = reinterpret_cast<Method>(graphics_symbol("_ZN14cGrPerspCamera13setProjectionEv"));
  static auto aim = reinterpret_cast<Method>(graphics_symbol("_ZN14cGrPerspCamera12setModelViewEv"));
  glDisable(GL_FOG);
  glDepthRange(1, 1);
  draw_sky_now();
  glDepthRange(0, 1);
  glEnable(GL_FOG);
  project(scene_camera);
  aim(scene_camera);
}

void draw_scene() asm("_Z11grDrawScenev");
void draw_scene() {
  static auto stock = reinterpret_cast<void (*)()>(graphics_symbol("_Z11grDrawScenev"));
  if (channel().header.tuned) {
    block_unwanted_pixels();
    draw_solid_scenery();
    draw_sky_behind();
    glFlush();
  }
  stock();
}
