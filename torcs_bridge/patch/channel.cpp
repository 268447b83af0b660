// Maps the memory and semaphores that the owner passed as descriptors, and dies with the owner.
#include "channel.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

static Channel* memory;
static sem_t *request, *reply;

static int number_from(const char* variable) {
  const char* text = getenv(variable);
  if (!text) fail("the patch was loaded without its owner");
  return atoi(text);
}

template <typename T>
static T* map(const char* variable) {
  int descriptor = number_from(variable);
  struct stat status;
  if (fstat(descriptor, &status)) fail("a shared descriptor is closed");
  void* address = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) fail("cannot map the shared memory");
  return static_cast<T*>(address);
}

// PR_SET_PDEATHSIG would fire when the starting thread ends, so the parent is polled.
static void die_with(int owner, std::filesystem::path private_folder) {
  while (getppid() == owner) usleep(100000);
  std::error_code already_gone;
  std::filesystem::remove_all(private_folder, already_gone);
  _exit(0);
}

__attribute__((constructor)) static void attach() {
  int owner = number_from("TORCS_BRIDGE_OWNER");
  std::thread(die_with, owner, std::filesystem::path(getenv("TORCS_BRIDGE_FOLDER"))).detach();
  memory = map<Channel>("TORCS_BRIDGE_MEMORY");
  request = map<sem_t>("TORCS_BRIDGE_REQUEST");
  reply = map<sem_t>("TORCS_BRIDGE_REPLY");
  if (memory->header.layout_version != kLayoutVersion ||
      memory->header.layout_bytes != offsetof(Channel, pixels))
    fail("the patch was compiled for another version of torcs-agent; install the package again");
}

Channel& channel() { return *memory; }

void reply_and_await_request() {
  sem_post(reply);
  while (sem_wait(request)) {}  // No deadline: the driver may think for as long as it lives.
}

void fail(const char* message) {
  fflush(stdout);
  fprintf(stderr, "\n%s\n", message);
  _exit(3);
}

void* hidden_symbol(const char* library_path, const char* symbol) {
  void* library = dlopen(library_path, RTLD_LAZY | RTLD_NOLOAD);
  void* address = library ? dlsym(library, symbol) : nullptr;
  if (!address) {
    fprintf(stderr, "%s lacks %s\n", library_path, symbol);
    fail("this TORCS is not supported; install version 1.3.7 from Debian or Ubuntu");
  }
  return address;
}
