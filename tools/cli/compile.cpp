#include <unistd.h>

#include "isa/disassembler.h"
#include "support/error.h"
#include "support/files.h"
#include "tools/cli/c_images.h"
#include "tools/cli/commands.h"
#include "tools/cli/outputs.h"

namespace heddle {
namespace {

std::string choose_format(const CompileRequest& request) {
  if (!request.emit.empty()) return request.emit;
  if (request.output.empty() || has_extension(request.output, ".asm")) return "asm";
  if (has_extension(request.output, ".h")) return "c";
  return has_extension(request.output, ".hsail") ? "hsail" : "object";
}

}  // namespace

void compile_command(const Config& config, const CompileRequest& request) {
  const std::string format = choose_format(request);
  if (format == "object" && request.output.empty() && isatty(STDOUT_FILENO) != 0) {
    fail(Status::bad_input, "a code object is not for a terminal; name a file with -o");
  }
  OutputPlan outputs;
  outputs.protect(request.source.file, "the source");
  outputs.add(request.output, "-o");

  const CodeObject object =
      compile_file(request.source.file, request.source.options, config.target());
  outputs.protect_noted_inputs();
  const std::string text = format == "hsail" ? object.hsail
                           : format == "asm" ? disassemble(object)
                           : format == "c"   ? c_images(object)
                                             : serialize(object);
  if (request.output.empty()) {
    fmt::print("{}", text);
  } else {
    write_file(request.output, text);
  }
}

}  // namespace heddle
