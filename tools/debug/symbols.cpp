#include "tools/debug/symbols.h"

#include <filesystem>

#include "compiler/hsail/module.h"
#include "support/error.h"

namespace heddle::debug {
namespace {

using Arguments = std::vector<hsail::Directive::Argument>;
using Types = std::map<uint64_t, std::shared_ptr<Type>>;

const Arguments* pragma_in(const hsail::Statement& statement, std::string_view name, size_t least) {
  const auto* pragma = std::get_if<hsail::Directive>(&statement.content);
  const bool fits =
      pragma != nullptr && pragma->arguments.size() >= least && pragma->arguments[0].text == name;
  return fits ? &pragma->arguments : nullptr;
}

// A type may be named before it is described.
std::shared_ptr<Type> numbered(Types& types, uint64_t number) {
  return types.try_emplace(number, std::make_shared<Type>()).first->second;
}

void read_type(const Arguments& words, Types& types) {
  constexpr auto kinds =
      std::to_array<std::string_view>({"signed", "unsigned", "float", "bool", "array", "vector",
                                       "struct", "global", "group", "private", "flat"});
  Type type{hsail::named<Type::Kind>(kinds, words[2].text).value_or(Type::Kind::unsigned_),
            words[3].text, static_cast<uint32_t>(words[4].number)};
  for (size_t i = 5; i + 4 <= words.size(); i += 4) {
    type.parts.push_back({words[i].text, numbered(types, words[i + 1].number),
                          static_cast<uint32_t>(words[i + 2].number),
                          static_cast<uint32_t>(words[i + 3].number)});
  }
  if (!type.parts.empty() || !(type.is_pointer() || type.is_list()))
    *numbered(types, words[1].number) = type;
}

TypeRef declared_type(const hsail::Variable& variable) {
  const Type::Kind whole = is_signed(variable.type) ? Type::Kind::signed_ : Type::Kind::unsigned_;
  const auto element =
      std::make_shared<Type>(Type{is_float(variable.type) ? Type::Kind::float_ : whole,
                                  std::string(name_of(variable.type)), bytes_of(variable.type)});
  return variable.is_array ? array_of(element, variable.count) : element;
}

std::vector<Variable> variables_in(const hsail::Module& module,
                                   const std::vector<hsail::Statement>& statements, Types& types) {
  std::vector<Variable> variables;
  bool is_described = true;
  for (const hsail::Statement& statement : statements) {
    if (const Arguments* words = pragma_in(statement, "heddle.type", 5)) read_type(*words, types);
    if (const Arguments* words = pragma_in(statement, "heddle.variable", 3);
        words != nullptr && !is_described) {
      // Without a type it is the compiler's own, or optimised.
      if (words->size() < 6) {
        variables.pop_back();
      } else {
        variables.back() = {(*words)[1].text, numbered(types, (*words)[3].number),
                            variables.back().index, static_cast<uint32_t>((*words)[4].number),
                            static_cast<uint32_t>((*words)[5].number)};
      }
    }
    const auto* declared = std::get_if<hsail::VariableStatement>(&statement.content);
    is_described =
        declared == nullptr || module.variables[declared->index].segment == hsail::Segment::arg;
    if (is_described) continue;
    const hsail::Variable& variable = module.variables[declared->index];
    variables.push_back({variable.name.substr(1), declared_type(variable), declared->index});
  }
  std::erase_if(variables, [](const Variable& variable) {
    return variable.name.empty() || variable.name.starts_with("__");
  });
  return variables;
}

}  // namespace

std::string Type::text() const {
  if (is_pointer()) return (parts[0].type->is_pointer() ? "pointer" : parts[0].type->name) + "*";
  return is_list() ? fmt::format("{}[{}]", parts[0].type->name, parts[0].bits) : name;
}

TypeRef type_of(ScalarType scalar) {
  const Type::Kind whole = scalar >= ScalarType::i8 ? Type::Kind::signed_ : Type::Kind::unsigned_;
  return std::make_shared<Type>(Type{is_float(scalar) ? Type::Kind::float_ : whole,
                                     std::string(scalar_type_names[static_cast<size_t>(scalar)]),
                                     bytes_of(scalar)});
}

TypeRef array_of(const TypeRef& element, uint32_t count) {
  return std::make_shared<Type>(
      Type{Type::Kind::array, "", element->bytes * count, {{"", element, 0, count}}});
}

TypeRef pointer_to(const TypeRef& target, Segment segment) {
  constexpr std::array kinds{Type::Kind::global, Type::Kind::group, Type::Kind::private_};
  return std::make_shared<Type>(
      Type{kinds.at(static_cast<size_t>(segment)), "*", 4, {{"", target}}});
}

Line line_at(const CodeObject& object, const Kernel& kernel, uint32_t pc) {
  const SourceLine& at = kernel.lines.at(pc);
  return at.line == 0 ? Line{object.hsail_name, at.hsail_line}
                      : Line{object.files[at.file], at.line};
}

bool is_same_source(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (fs::exists(a, missing) && fs::exists(b, missing)) return fs::equivalent(a, b, missing);
  return fs::path(a).filename() == fs::path(b).filename();
}

Symbols::Symbols(const CodeObject& object) {
  const hsail::Module module = hsail::parse(object.hsail, object.hsail_name);
  Types types;
  globals_ = variables_in(module, module.statements, types);
  for (const hsail::Function& source : module.functions) {
    if (!source.defined) continue;
    const Arguments* name = hsail::find_pragma(source, "heddle.name");
    functions_.push_back({name != nullptr ? name->back().text : source.name.substr(1),
                          source.position.hsail_line, source.is_kernel,
                          hsail::find_pragma(source, "heddle.unoptimised") == nullptr,
                          variables_in(module, source.body, types)});
    // A declaration may have come first.
    if (!source.is_kernel && !source.body.empty())
      functions_.back().hsail_line = source.body[0].position.hsail_line - 1;
  }
  std::ranges::sort(functions_, {}, &Function::hsail_line);
  for (const Kernel& kernel : object.kernels) {
    for (uint32_t pc = 0; pc < kernel.lines.size(); ++pc) {
      const Function& function = function_at(kernel.lines[pc].hsail_line);
      if (function.hsail_line != kernel.lines[pc].hsail_line)
        statements_.push_back(
            {line_at(object, kernel, pc), static_cast<size_t>(&function - functions_.data())});
    }
  }
}

const Function& Symbols::function_at(uint32_t hsail_line) const {
  const auto after = std::ranges::upper_bound(functions_, hsail_line, {}, &Function::hsail_line);
  return after == functions_.begin() ? functions_.at(0) : *(after - 1);
}

Line Symbols::line_from(const Line& wanted) const {
  Line found;
  for (const auto& [line, function] : statements_) {
    if (line.number >= wanted.number && (found.number == 0 || line.number < found.number) &&
        is_same_source(line.file, wanted.file))
      found = line;
  }
  return found;
}

Line Symbols::first_line_of(const std::string& function) const {
  std::map<uint32_t, Line> lines;
  bool has_prologue = false;
  for (const auto& [line, index] : statements_) {
    const Function& own = functions_[index];
    if (own.name != function && !own.name.starts_with(function + "<")) continue;
    lines.emplace(line.number, line);
    has_prologue = !own.is_optimised;
  }
  // Its heading's code stores the arguments.
  if (has_prologue && lines.size() > 1) lines.erase(lines.begin());
  return lines.empty() ? Line{} : lines.begin()->second;
}

}  // namespace heddle::debug
