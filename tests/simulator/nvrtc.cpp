// A stand-in for libnvrtc. It compiles a kernel for the host with g++, stopping at any undefined behaviour.
#include <dlfcn.h>
#include <stdlib.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "machine.h"

namespace fs = std::filesystem;
using simulator::ImageHeader;
using simulator::Size;

enum Status { SUCCESS = 0, COMPILATION = 6 };

struct Program {
    std::string source, log, image;
};

namespace {

// Hidden symbols keep two kernels' functions and shared memory apart, though their names are the same.
constexpr char COMPILE[] =
    "g++ -std=c++17 -O1 -ffp-contract=off -fno-strict-aliasing -fsanitize=undefined -fno-sanitize-recover "
    "-fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden -fPIC -shared -pipe -s -w -fmax-errors=5";

// The sanitizer's library brings the standard ones along, and linking those would take as long as compiling.
constexpr char LINK[] = "-nostdlib -lubsan";

// The build script puts the headers beside this library.
fs::path header() {
    Dl_info self;
    dladdr(COMPILE, &self);
    return fs::absolute(self.dli_fname).parent_path() / "device.h";
}

std::string quoted(const std::string& word) {
    std::string text = "'";
    for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string(1, letter);
    return text + "'";
}

std::string contents(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

}  // namespace

extern "C" {

Status nvrtcVersion(int* major, int* minor) {
    *major = 13;
    *minor = REVISION;
    return SUCCESS;
}

const char* nvrtcGetErrorString(Status status) {
    return status == SUCCESS ? "NVRTC_SUCCESS" : "NVRTC_ERROR_COMPILATION";
}

Status nvrtcCreateProgram(Program** program, const char* source, const char*, int, const char**, const char**) {
    *program = new Program{source, {}, {}};
    return SUCCESS;
}

Status nvrtcDestroyProgram(Program** program) {
    delete *program;
    *program = nullptr;
    return SUCCESS;
}

// The options are ignored: exact arithmetic is one of the things that fast math allows.
Status nvrtcCompileProgram(Program* program, int, const char**) {
    std::string folder = fs::temp_directory_path() / "simulator-XXXXXX";
    if (!mkdtemp(folder.data())) {
        program->log = "cannot make " + folder;
        return COMPILATION;
    }
    std::ofstream(folder + "/kernel.cpp") << program->source << "\nSIMULATOR_EXPORT(dualview_kernel)\n";
    const std::string command = "cd " + ::quoted(folder) + " && " + COMPILE + " -include " + ::quoted(header()) +
                                " kernel.cpp " + LINK + " -o kernel.so >log 2>&1";
    // Unlike `system`, this leaves the test's signal handlers alone.
    FILE* compiler = popen(command.c_str(), "re");
    const bool compiled = compiler && pclose(compiler) == 0;
    program->log = contents(folder + "/log");
    const std::string library = contents(folder + "/kernel.so");
    const ImageHeader header{ImageHeader::MAGIC, library.size()};
    program->image = std::string(reinterpret_cast<const char*>(&header), sizeof header) + library;
    fs::remove_all(folder);
    return compiled ? SUCCESS : COMPILATION;
}

Status nvrtcGetProgramLogSize(Program* program, Size* bytes) {
    *bytes = program->log.size() + 1;
    return SUCCESS;
}

Status nvrtcGetProgramLog(Program* program, char* log) {
    std::memcpy(log, program->log.c_str(), program->log.size() + 1);
    return SUCCESS;
}

Status nvrtcGetCUBINSize(Program* program, Size* bytes) {
    *bytes = program->image.size();
    return SUCCESS;
}

Status nvrtcGetCUBIN(Program* program, char* image) {
    std::memcpy(image, program->image.data(), program->image.size());
    return SUCCESS;
}

}  // extern "C"
