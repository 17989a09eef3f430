// The tables of PyTorch's mobile_bytecode.fbs, as the numbers of their fields.

#ifndef WHITTLE_RUNTIME_LOADER_FLAT_SCHEMA_H_
#define WHITTLE_RUNTIME_LOADER_FLAT_SCHEMA_H_

#include <cstdint>

#include "runtime/loader/bytes.h"

namespace whittle::loader::flat {

inline bool IsFlatbuffer(Bytes file) { return file.HasText(4, "PTMF"); }

enum ModuleField : uint8_t {
  kBytecodeVersion = 0,
  kExtraFiles = 1,
  kRootObject = 3,
  kValues = 4,
  kStorages = 6,
  kClasses = 7,
  kOperatorVersion = 10,
  kMobileValueCount = 11,  // Those after it belong to full TorchScript.
};

enum ValueField : uint8_t { kValueType, kValue };

enum ValueType : uint8_t {
  kNone,
  kInt,
  kBool,
  kDouble,
  kComplex,
  kTensor,
  kString,
  kList,
  kTuple,
  kDict,
  kObject,
  kIntList,
  kDoubleList,
  kBoolList,
  kDevice,
  kEnum,
  kFunction,
};

// The only field that matters of a string, device, list, tuple or storage.
inline constexpr int kContents = 0;

enum DictField : uint8_t { kKeys, kItems };
enum ExtraFileField : uint8_t { kFileName, kFileContents };
enum ClassField : uint8_t { kClassName, kClassKind, kAttributeNames };
enum ClassKind : uint8_t {
  kClassWithAttributes = 1,
  kCustomClass,
  kClassWithSetState
};
enum ObjectField : uint8_t { kClass, kState, kAttributes };

enum TensorField : uint8_t {
  kStorage,
  kScalarType,
  kOffset,
  kSizes,
  kStrides,
  kRequiresGrad,
  kQuantization,
};

enum QuantizationField : uint8_t {
  kScheme,
  kScale,
  kZeroPoint,
  kScales,
  kZeroPoints,
  kAxis,
};

enum FunctionField : uint8_t {
  kFunctionName,
  kInstructions,
  kOperators,
  kConstants,
  kTypes,
  kRegisterCount,
  kSchema,
};
enum OperatorField : uint8_t { kOperatorName, kOverload, kArgumentCount };
enum SchemaField : uint8_t { kArguments, kReturns };
enum ArgumentField : uint8_t { kArgumentName, kArgumentType, kDefault };

}  // namespace whittle::loader::flat

#endif  // WHITTLE_RUNTIME_LOADER_FLAT_SCHEMA_H_
