// Runs TORCS's own graphics module in an EGL context that has no window.
#include "camera.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "channel.h"
#include "torcs.h"

static Graphics graphics;

static std::string module_path() { return std::string(library_folder()) + "modules/graphic/ssggraph.so"; }

void* graphics_symbol(const char* symbol) { return hidden_symbol(module_path().c_str(), symbol); }

static bool open_context(EGLenum platform, void* device) {
  EGLDisplay display = eglGetPlatformDisplay(platform, device, nullptr);
  const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                           EGL_RED_SIZE, 8, EGL_GREEN_SIZE, 8, EGL_BLUE_SIZE, 8, EGL_ALPHA_SIZE, 8,
                           EGL_DEPTH_SIZE, 24, EGL_NONE};
  const EGLint size[] = {EGL_WIDTH, channel().header.width, EGL_HEIGHT, channel().header.height, EGL_NONE};
  EGLConfig config;
  EGLint found = 0;
  if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API) ||
      !eglChooseConfig(display, wanted, &config, 1, &found) || !found)
    return false;
  EGLSurface surface = eglCreatePbufferSurface(display, config, size);
  EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, nullptr);
  return surface && context && eglMakeCurrent(display, surface, surface, context);
}

static bool open_gpu_context() {
  auto list = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
  auto ask = reinterpret_cast<PFNEGLQUERYDEVICESTRINGEXTPROC>(eglGetProcAddress("eglQueryDeviceStringEXT"));
  EGLDeviceEXT devices[16];
  EGLint count = 0;
  if (getenv("LIBGL_ALWAYS_SOFTWARE") || !list || !ask || !list(16, devices, &count)) return false;
  for (int i = 0; i < count; i++) {
    const char* extensions = ask(devices[i], EGL_EXTENSIONS);
    bool software = extensions && strstr(extensions, "EGL_MESA_device_software");
    if (!software && open_context(EGL_PLATFORM_DEVICE_EXT, devices[i])) return true;
  }
  return false;
}

void open_camera() {
  Header& header = channel().header;
  if (!open_gpu_context() && !open_context(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY))
    fail("no OpenGL renderer; install libegl1, libegl-mesa0 and libgl1-mesa-dri");
  snprintf(header.renderer, sizeof header.renderer, "%s", glGetString(GL_RENDERER));
  check_gl_features();
  Module* module = nullptr;
  if (load_module(0, module_path().c_str(), &module)) fail("TORCS's graphics module did not load");
  module->init()(0, &graphics);
  graphics.load_track(ReInfo->track());
  graphics.open_view(0, 0, header.width, header.height, 0, nullptr);
  graphics.load_cars(ReInfo->situation());
  glEnable(GL_SCISSOR_TEST);
  // Mesa can turn the rows over as it copies them, which saves Python a pass.
  header.top_row_first = bool(strstr(reinterpret_cast<const char*>(glGetString(GL_EXTENSIONS)), "GL_MESA_pack_invert"));
  if (header.top_row_first) glPixelStorei(GL_PACK_INVERT_MESA, GL_TRUE);
}

void take_picture() {
  Header& header = channel().header;
  int bottom = header.height - header.first_row - header.row_count;
  glScissor(0, bottom, header.width, header.row_count);
  ReInfo->cars()[0].camera().z = header.camera_height_m;
  // Brake lights flicker at random; a picture must depend on the state alone.
  srand(unsigned(ReInfo->situation()->time() * 1000));
  graphics.draw(ReInfo->situation());
  glReadPixels(0, bottom, header.width, header.row_count, GL_BGRA, GL_UNSIGNED_BYTE, channel().pixels);
}

// What the graphics module asks of a window.
extern "C" void* glXGetCurrentContext() { return eglGetCurrentContext(); }
extern "C" int glutGet(GLenum) { return 0; }
extern "C" int glutExtensionSupported(const char*) { return 0; }

void add_key() asm("_Z10GfuiAddKeyPvhPKcS_PFvS_ES3_");
void add_key() {}
void add_special_key() asm("_Z11GfuiAddSKeyPviPKcS_PFvS_ES3_");
void add_special_key() {}

void screen_size(int*, int*, int*, int*) asm("_Z12GfScrGetSizePiS_S_S_");
void screen_size(int* width, int* height, int* view_width, int* view_height) {
  *width = *view_width = channel().header.width;
  *height = *view_height = channel().header.height;
}
