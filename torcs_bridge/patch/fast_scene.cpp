// Draws TORCS's scene in a way that suits a software rasteriser: few changes of state, and few hidden pixels.
// Solid scenery goes from near to far, then the sky where it still shows, then trees, then what TORCS draws itself.
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "camera.h"
#include "channel.h"
#include "scenery.h"

using Method = void (*)(void*);
#define STOCK(name, symbol) static auto name = reinterpret_cast<Method>(graphics_symbol(symbol))

// Pieces in one band of distance are grouped by look. Each band ends this many times further out than the last.
constexpr float kFirstBandM = 70, kBandGrowth = 2.5;

struct Seen { bool blended; int band, look; float distance_m; const Piece* piece; };

static void *scene_camera, *sky_camera;

static void use_one_level_of_detail(GLuint texture) {
  GLint filter;
  glBindTexture(GL_TEXTURE_2D, texture);
  glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, &filter);
  if (filter == GL_LINEAR_MIPMAP_LINEAR) glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_NEAREST);
}

static Scenery upload_scenery() {
  Scenery scenery = take_scenery(*static_cast<Node**>(graphics_symbol("LandAnchor")));
  GLuint buffers[2];
  glGenBuffers(2, buffers);
  glBindBuffer(GL_ARRAY_BUFFER, scenery.vertex_buffer = buffers[0]);
  glBufferData(GL_ARRAY_BUFFER, scenery.vertices.size() * sizeof(Vertex), scenery.vertices.data(), GL_STATIC_DRAW);
  glBindBuffer(GL_ARRAY_BUFFER, scenery.index_buffer = buffers[1]);
  glBufferData(GL_ARRAY_BUFFER, scenery.indices.size() * sizeof(unsigned), scenery.indices.data(), GL_STATIC_DRAW);
  glBindBuffer(GL_ARRAY_BUFFER, 0);
  for (const Look& look : scenery.looks) {
    if (Texture* base = look.material->texture()) use_one_level_of_detail(base->handle());
    for (unsigned texture : look.extra_textures) use_one_level_of_detail(texture);
  }
  scenery.vertices = std::vector<Vertex>();
  scenery.indices = std::vector<unsigned>();
  return scenery;
}

static void* context() {
  static auto current = static_cast<void**>(graphics_symbol("_ssgCurrentContext"));
  return *current;
}

// Drawing an empty branch sets plib's lights, projection and basic state.
static void set_the_stage() {
  STOCK(draw_branch, "_Z14ssgCullAndDrawP9ssgBranch");
  STOCK(load_view, "_ZN10ssgContext19loadModelviewMatrixEv");
  static auto no_smoke = static_cast<void**>(graphics_symbol("SmokeAnchor"));
  draw_branch(*no_smoke);
  load_view(context());
}

static std::vector<Seen> pieces_in_view(const Scenery& scenery) {
  float view[16], lens[16];
  glGetFloatv(GL_MODELVIEW_MATRIX, view);
  glGetFloatv(GL_PROJECTION_MATRIX, lens);
  float far_m = lens[14] / (lens[10] + 1), across = std::hypot(lens[0], 1.f), up = std::hypot(lens[5], 1.f);
  std::vector<Seen> seen;
  for (const Piece& piece : scenery.pieces) {
    const float* c = piece.centre;
    auto along = [&](int i) { return view[i] * c[0] + view[4 + i] * c[1] + view[8 + i] * c[2] + view[12 + i]; };
    float x = along(0), y = along(1), ahead = -along(2), radius = piece.radius;
    if (ahead - radius > far_m || std::abs(x) * lens[0] - ahead > radius * across ||
        std::abs(y) * lens[5] - ahead > radius * up)
      continue;
    float distance_m = std::sqrt(x * x + y * y + ahead * ahead) + radius;
    int band = 0;
    for (float end_m = kFirstBandM; end_m < distance_m; end_m *= kBandGrowth) band++;
    bool blended = scenery.looks[piece.look].blended;
    int sign = blended ? -1 : 1;  // what is blended goes from far to near
    seen.push_back({blended, band * sign, piece.look, distance_m * sign, &piece});
  }
  std::sort(seen.begin(), seen.end(), [](const Seen& a, const Seen& b) {
    auto key = [](const Seen& each) { return std::tie(each.blended, each.band, each.look, each.distance_m, each.piece); };
    return key(a) < key(b);
  });
  return seen;
}

static void apply(Material* material) {
  STOCK(stock, "_ZN14ssgSimpleState5applyEv");
  stock(material);
}

static void set(GLenum feature, bool on) { on ? glEnable(feature) : glDisable(feature); }

static void bind_extra_textures(const unsigned* textures) {
  for (int layer = kLayers - 1; layer > 0; layer--) {
    glActiveTexture(GL_TEXTURE0 + layer);
    set(GL_TEXTURE_2D, textures[layer - 1]);
    if (textures[layer - 1]) glBindTexture(GL_TEXTURE_2D, textures[layer - 1]);
  }
  glActiveTexture(GL_TEXTURE0);
}

static void point_at_vertices(const Scenery& scenery) {
  auto at = [](size_t offset) { return reinterpret_cast<void*>(offset); };
  glBindBuffer(GL_ARRAY_BUFFER, scenery.vertex_buffer);
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, scenery.index_buffer);
  glVertexPointer(3, GL_FLOAT, sizeof(Vertex), at(offsetof(Vertex, position)));
  glNormalPointer(GL_FLOAT, sizeof(Vertex), at(offsetof(Vertex, normal)));
  glColorPointer(4, GL_FLOAT, sizeof(Vertex), at(offsetof(Vertex, colour)));
  for (GLenum array : {GL_VERTEX_ARRAY, GL_NORMAL_ARRAY, GL_COLOR_ARRAY}) glEnableClientState(array);
  for (int layer = kLayers - 1; layer >= 0; layer--) {
    glClientActiveTexture(GL_TEXTURE0 + layer);
    glTexCoordPointer(2, GL_FLOAT, sizeof(Vertex), at(offsetof(Vertex, texture_points) + layer * sizeof(float[2])));
    glEnableClientState(GL_TEXTURE_COORD_ARRAY);
  }
}

static void draw_pieces(const Scenery& scenery, const Seen* first, const Seen* last) {
  glPushClientAttrib(GL_CLIENT_VERTEX_ARRAY_BIT);
  point_at_vertices(scenery);
  std::vector<GLsizei> counts;
  std::vector<const void*> starts;
  float fog_start_m, furthest_m = 0;
  glGetFloatv(GL_FOG_START, &fog_start_m);
  for (const Seen* each = first; each != last; each++) {
    counts.push_back(each->piece->index_count);
    starts.push_back(reinterpret_cast<void*>(each->piece->first_index * sizeof(unsigned)));
    furthest_m = std::max(furthest_m, std::abs(each->distance_m));
    if (each + 1 != last && each[1].look == each->look) continue;
    const Look& look = scenery.looks[each->look];
    apply(look.material);
    set(GL_CULL_FACE, look.one_sided);
    set(GL_FOG, furthest_m > fog_start_m);
    if (!look.blended) set(GL_ALPHA_TEST, look.has_holes);
    bind_extra_textures(look.extra_textures);
    glMultiDrawElements(GL_TRIANGLES, counts.data(), GL_UNSIGNED_INT, starts.data(), counts.size());
    counts.clear();
    starts.clear();
    furthest_m = 0;
  }
  const unsigned none[kLayers - 1] = {};
  bind_extra_textures(none);
  glEnable(GL_CULL_FACE);
  glEnable(GL_FOG);
  glPopClientAttrib();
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
  // Except in small frames the sky is magnified, so choosing a level of detail for it is wasted work.
  if (channel().header.height >= 300) glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
}

// The nearest possible depth makes every later fragment there fail before it is shaded.
static void block_unwanted_pixels() {
  Header& header = channel().header;
  glPushAttrib(GL_ENABLE_BIT | GL_COLOR_BUFFER_BIT);
  for (GLenum feature : {GL_TEXTURE_2D, GL_LIGHTING, GL_FOG, GL_BLEND, GL_ALPHA_TEST, GL_CULL_FACE}) glDisable(feature);
  glColorMask(0, 0, 0, 0);
  glMatrixMode(GL_PROJECTION);
  glLoadIdentity();
  glOrtho(0, header.width, header.height, 0, 0, 1);
  glMatrixMode(GL_MODELVIEW);
  glLoadIdentity();
  for (int i = 0; i < header.blocked_count; i++) {
    Box box = channel().blocked[i];
    glRecti(box.left, box.top, box.left + box.width, box.top + box.height);
  }
  glPopAttrib();
}

static void draw_sky_behind() {
  STOCK(project, "_ZN14cGrPerspCamera13setProjectionEv");
  STOCK(aim, "_ZN14cGrPerspCamera12setModelViewEv");
  glDisable(GL_FOG);
  glDepthRange(1, 1);
  glBlendFunc(GL_ONE, GL_ZERO);  // nothing lies behind it
  draw_sky_now();
  glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
  glDepthRange(0, 1);
  glEnable(GL_FOG);
  project(scene_camera);
  aim(scene_camera);
}

// The scene graph, without the reset of the state that plib would begin with.
static void draw_the_rest() {
  static auto draw_opaque = reinterpret_cast<void (*)(void*, void*)>(graphics_symbol("_ZN10ssgContext4cullEP9ssgBranch"));
  static auto draw_translucent = reinterpret_cast<void (*)()>(graphics_symbol("_Z13_ssgDrawDListv"));
  static auto scene = static_cast<void**>(graphics_symbol("TheScene"));
  draw_opaque(context(), *scene);
  draw_translucent();
}

void draw_scene() asm("_Z11grDrawScenev");
void draw_scene() {
  static auto stock = reinterpret_cast<void (*)()>(graphics_symbol("_Z11grDrawScenev"));
  if (!channel().header.tuned) return stock();
  static const Scenery scenery = upload_scenery();
  block_unwanted_pixels();
  set_the_stage();
  std::vector<Seen> seen = pieces_in_view(scenery);
  const Seen *first = seen.data(), *last = first + seen.size();
  const Seen* first_blended = std::find_if(first, last, [](const Seen& each) { return each.blended; });
  draw_pieces(scenery, first, first_blended);
  draw_sky_behind();
  set_the_stage();
  // The pit buildings set only part of their state, and inherit the rest from the land.
  if (first != last) apply(scenery.looks[first->look].material);
  draw_pieces(scenery, first_blended, last);
  draw_the_rest();
}
