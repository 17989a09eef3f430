// TorchScript's static types. They choose overloads and attributes, and are not
// the facts that graph::Type holds.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_TYPES_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_TYPES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::compiler::torchscript {

enum class TypeKind : uint8_t {
  kNever,  // Of a value in code that no run reaches. It suits every use.
  kAny,
  kNone,
  kBool,
  kInt,
  kFloat,
  kNumber,
  kComplex,
  kString,
  kDevice,
  kTensor,
  kList,
  kTuple,
  kDict,
  kUnion,  // Optional[T] is the union of T and None.
  kClass,
  kInterface,
  kFunction,
  kVariable,  // Only in an operator's schema.
};

// Copies are cheap. An enum is its values' type under its own name, and a
// future is the type of its result, which is computed at once. In a run, a
// complex number is a tensor without dimensions.
class Type {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): most types are just a kind.
  Type(TypeKind kind = TypeKind::kNever) : kind_(kind) {}
  // Throws if the type is nested too deeply or has too many parts.
  Type(TypeKind kind, std::vector<Type> items, std::string name = "");

  TypeKind kind() const { return kind_; }
  bool is(TypeKind kind) const { return kind_ == kind; }
  // A list's item, a dict's key and value, or the parts of a tuple or union.
  const std::vector<Type>& items() const;
  // Of a class, interface, function, variable, named tuple or enum.
  const std::string& name() const;
  int size() const;  // The number of types in it, with itself.

  // As the runtime reads it, such as "Optional[List[int]]".
  std::string ToString() const;

 private:
  struct Details;

  TypeKind kind_;
  std::shared_ptr<const Details> details_;
};

inline constexpr int kMaxTypeNesting = 50;

Type ListOf(Type item);
// It is flat, and has no part that another covers.
Type UnionOf(const std::vector<Type>& parts);
// The type that is left if a value is not None.
Type Present(const Type& type);
// A narrow type that covers both.
Type Unify(const Type& a, const Type& b);

// Containers count as covariant, since PyTorch has checked the code already.
bool IsSubtype(const Type& type, const Type& wider);
// Whether a value could have both types.
bool MayOverlap(const Type& a, const Type& b);

// For the names that source and schemas share, such as "int".
std::optional<Type> PlainTypeNamed(std::string_view name);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_TYPES_H_
