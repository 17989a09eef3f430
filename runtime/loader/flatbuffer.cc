#include "runtime/loader/flatbuffer.h"

#include <bit>
#include <cstring>
#include <initializer_list>

#include "runtime/base/dtype_set.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bools.h"
#include "runtime/loader/bytecode.h"
#include "runtime/loader/flat_schema.h"
#include "runtime/loader/flat_table.h"
#include "runtime/loader/other_formats.h"
#include "runtime/loader/pickled_calls.h"

namespace whittle::loader {
namespace {

using core::Kind;
using core::Value;

// By their numbers in torch/csrc/jit/runtime/instruction.h.
constexpr char kOpcodeNames[] =
    "OP OPN LOAD MOVE STOREN STORE DROP DROPR LOADC JF JMP LOOP RET WAIT CALL "
    "GUARD TYPECHECK FAIL_GUARD PROFILE_OP TAIL_CALL INTERFACE_CALL GET_ATTR "
    "SET_ATTR LIST_UNPACK TUPLE_CONSTRUCT NAMED_TUPLE_CONSTRUCT LIST_CONSTRUCT "
    "DICT_CONSTRUCT CREATE_OBJECT ISINSTANCE TUPLE_SLICE TUPLE_INDEX "
    "RAISE_EXCEPTION DICT_INDEX UNCHECKED_CAST __IS__ UN_INITIALIZED __ISNOT__ "
    "FORMAT DEVICE DTYPE DIM __NOT__ TO_LIST NUM_TO_TENSOR IS_CUDA FORK WARN ";

// From ScalarType 8 on, as in c10/core/ScalarType.h. A "-" is one that Whittle
// has.
constexpr int kFirstNamedType = 8;
constexpr char kTypeNames[] =
    "complex32 - - - qint8 quint8 qint32 - quint4x2 quint2x4 "
    "bits1x8 bits2x4 bits4x2 bits8 bits16 float8_e5m2 float8_e4m3fn "
    "float8_e5m2fnuz float8_e4m3fnuz uint16 uint32 uint64 uint1 uint2 uint3 "
    "uint4 uint5 uint6 uint7 int1 int2 int3 int4 int5 int6 int7 float8_e8m0fnu "
    "float4_e2m1fn_x2 ";

// By their numbers in c10/core/QScheme.h.
constexpr char kSchemeNames[] =
    "torch.per_tensor_affine torch.per_channel_affine "
    "torch.per_tensor_symmetric torch.per_channel_symmetric "
    "torch.per_channel_affine_float_qparams ";

class FlatbufferReader {
 public:
  FlatbufferReader(core::Program& program, core::RunContext& context)
      : program_(program),
        context_(context),
        file_(program.file.storage()),
        module_(FlatTable::Root({file_->data, file_->size})),
        // Parts may be shared, so a small file could describe a huge model. A
        // real one shares only short strings.
        allowance_(file_->size * 16) {}

  bool Run() {
    program_.operator_version =
        static_cast<int>(module_.Number(flat::kOperatorVersion, 4));
    methods_ = Tuple({module_.Number(flat::kBytecodeVersion, 4)});
    // A later version may have anything in the other fields.
    if (!context_.ok() || methods_[0].integer() > kNewestBytecode)
      return context_.ok() && ParseBytecode(methods_, program_, context_);
    opcodes_ = Words(kOpcodeNames);
    ReadStorages();
    ReadValues();
    program_.module = At(module_.Number(flat::kRootObject, 4));
    return context_.ok() && ParseBytecode(methods_, program_, context_);
  }

 private:
  bool Require(bool condition) {
    return (condition && context_.ok()) ||
           context_.Fail(
               "the file is cut off or damaged: bad flatbuffer at value {}",
               values_.size());
  }

  // Counts a vector's elements against the allowance.
  int64_t Count(int64_t size) {
    allowance_ -= size;
    return Require(allowance_ >= 0) ? size : 0;
  }

  Value Text(Bytes text) {
    return Require(text.found())
               ? core::NewString(text.data, Count(text.size), context_)
               : Value();
  }

  Value Tuple(std::initializer_list<Value> items) {
    Value tuple = core::NewSequence(Kind::kTuple, context_);
    for (const Value& item : items) Add(tuple, item);
    return tuple;
  }

  void Add(const Value& sequence, const Value& item) {
    core::Append(sequence, item, context_);
  }

  Value Field(const char* key, const Value& value) {
    return Tuple({Text({key, static_cast<int64_t>(std::strlen(key))}), value});
  }

  // Values refer to earlier ones, so there is neither recursion nor a cycle.
  const Value& At(int64_t index) {
    Require(index >= 0 && index < values_.size());
    return values_[index];
  }

  Value Words(const char* words) {
    Value tuple = Tuple({});
    while (*words != '\0') {
      const auto length = static_cast<int64_t>(std::strcspn(words, " "));
      Add(tuple, core::NewString(words, length, context_));
      words += length + 1;
    }
    return tuple;
  }

  bool RefuseType(int64_t type) {
    return context_.Fail<ErrorCode::kUnsupported>(
        "Whittle lacks tensors of ScalarType {} ({})", type,
        Words(kTypeNames)[type - kFirstNamedType].text());
  }

  void ReadStorages() {
    storages_ = Tuple({});
    const FlatVector storages = module_.Vector(flat::kStorages);
    for (int64_t i = 0; i < storages.size(); ++i) {
      const Bytes bytes = storages.Table(i).Text(flat::kContents);
      if (!Require(bytes.found())) return;
      Add(storages_, core::NewBorrowedStorage(bytes.data, Count(bytes.size),
                                              file_, context_));
    }
  }

  void ReadValues() {
    values_ = Tuple({});
    const FlatVector values = module_.Vector(flat::kValues);
    int64_t count = module_.Number(flat::kMobileValueCount, 4);
    if (count <= 0 || count > values.size()) count = values.size();
    for (int64_t i = 0; i < count && Require(values.Table(i).found()); ++i)
      Add(values_, ReadValue(values.Table(i)));
  }

  Value ReadValue(const FlatTable& value) {
    const FlatTable table = value.Table(flat::kValue);
    const int64_t type = value.Number(flat::kValueType, 1);
    switch (type) {
      case flat::kNone:
        return {};
      case flat::kInt:
        return value.Struct(flat::kValue, 8);
      case flat::kBool:
        return value.Struct(flat::kValue, 1) != 0;
      case flat::kDouble:
        return std::bit_cast<double>(value.Struct(flat::kValue, 8));
      case flat::kTensor:
        return table.Table(flat::kQuantization).found() ||
                       IsComplex(static_cast<DType>(
                           table.Number(flat::kScalarType, 1)))
                   ? ReadThroughHooks(table)
                   : CheckBools(ReadTensor(table), context_.status);
      case flat::kString:
        return Text(table.Text(flat::kContents));
      case flat::kList:
      case flat::kTuple:
        return Gather(type == flat::kList ? Kind::kList : Kind::kTuple,
                      table.Vector(flat::kContents));
      case flat::kDict:
        return Zip(Gather(Kind::kList, table.Vector(flat::kKeys)),
                   table.Vector(flat::kItems));
      case flat::kObject:
        return ReadObject(table);
      case flat::kIntList:
      case flat::kDoubleList:
      case flat::kBoolList:
        return ReadNumbers(table, type);
      case flat::kDevice:
        RequireCpu(Text(table.Text(flat::kContents)), context_.status);
        return Value::Device();
      case flat::kFunction:
        Add(methods_, ReadFunction(table));
        return {};
      case flat::kComplex:
        return Rebuild(
            "builtins.complex",
            Tuple({std::bit_cast<double>(value.Struct(flat::kValue, 8)),
                   std::bit_cast<double>(value.Struct(flat::kValue, 8, 8))}));
      case flat::kEnum:
        RefuseValue("an Enum", context_.status);
        return {};
      default:
        return Require(false);
    }
  }

  Value Gather(Kind kind, const FlatVector& indices) {
    Value sequence = core::NewSequence(kind, context_);
    for (int64_t i = 0, count = Count(indices.size()); i < count; ++i)
      Add(sequence, At(indices.Number(i)));
    return sequence;
  }

  Value Zip(const Value& keys, const FlatVector& indices) {
    Value dict = core::NewSequence(Kind::kDict, context_);
    for (int64_t i = 0;
         Require(keys.size() == indices.size()) && i < keys.size(); ++i) {
      Add(dict, keys[i]);
      Add(dict, At(indices.Number(i)));
    }
    return dict;
  }

  Value ReadTexts(const FlatVector& texts) {
    Value tuple = Tuple({});
    for (int64_t i = 0, count = Count(texts.size()); i < count; ++i)
      Add(tuple, Text(texts.Text(i)));
    return tuple;
  }

  Value ReadNumbers(const FlatTable& table, int64_t type) {
    const FlatVector items =
        table.Vector(flat::kContents, type == flat::kBoolList ? 1 : 8);
    Value list = core::NewSequence(Kind::kList, context_);
    for (int64_t i = 0, count = Count(items.size()); i < count; ++i) {
      const int64_t bits = items.Number(i);
      Add(list, type == flat::kIntList    ? Value(bits)
                : type == flat::kBoolList ? Value(bits != 0)
                                          : Value(std::bit_cast<double>(bits)));
    }
    return list;
  }

  core::Dims ReadDims(const FlatVector& numbers) {
    core::Dims dims;
    for (int64_t i = 0; i < numbers.size() && !dims.overflowed(); ++i)
      dims.Append(numbers.Number(i));
    return dims;
  }

  Value ReadTensor(const FlatTable& tensor) {
    const int64_t type = tensor.Number(flat::kScalarType, 1);
    if (!IsDTypeNumber(type)) RefuseType(type);
    core::Storage* const storage =
        storages_[tensor.Number(flat::kStorage, 4)].storage();
    if (!Require(storage != nullptr)) return {};
    const auto dtype = static_cast<DType>(type);
    // PyTorch aligns storages, but a buffer that holds the file may be
    // anywhere.
    const unsigned width = ElementSize(dtype);
    if ((reinterpret_cast<uintptr_t>(storage->data) & (width - 1)) != 0 &&
        !core::MakeWritable(storage, context_)) {
      return {};
    }
    return core::NewTensor(storage, dtype,
                           ReadDims(tensor.Vector(flat::kSizes)),
                           ReadDims(tensor.Vector(flat::kStrides)),
                           tensor.Number(flat::kOffset, 4), context_);
  }

  // Describes it as a pickle would, for the code that reads those.
  Value ReadThroughHooks(const FlatTable& tensor) {
    const int64_t type = tensor.Number(flat::kScalarType, 1);
    if (type > static_cast<int>(core::QuantizedType::kUInt4x2))
      return RefuseType(type);
    Value args = Tuple({Tuple({{},
                               type,
                               {},
                               {},
                               {},
                               storages_[tensor.Number(flat::kStorage, 4)]}),
                        tensor.Number(flat::kOffset, 4)});
    for (const int field : {flat::kSizes, flat::kStrides}) {
      const Value numbers = Tuple({});
      const FlatVector given = tensor.Vector(field);
      for (int64_t i = 0, count = Count(given.size()); i < count; ++i)
        Add(numbers, given.Number(i));
      Add(args, numbers);
    }
    const FlatTable how = tensor.Table(flat::kQuantization);
    const Value scheme =
        Tuple({Words(kSchemeNames)[how.Number(flat::kScheme, 1)]});
    if (how.Table(flat::kScales).found()) {
      Add(scheme, ReadTensor(how.Table(flat::kScales)));
      Add(scheme, ReadTensor(how.Table(flat::kZeroPoints)));
      Add(scheme, how.Number(flat::kAxis, 4));
    } else {
      Add(scheme, std::bit_cast<double>(how.Number(flat::kScale, 8)));
      Add(scheme, how.Number(flat::kZeroPoint, 4));
    }
    Add(args, scheme);
    return Rebuild(nullptr, args);
  }

  Value Rebuild(const char* maker, const Value& args) {
    return RebuildByHooks(program_.runtime->quantization, maker, args,
                          context_);
  }

  Value ReadObject(const FlatTable& table) {
    const FlatTable type =
        module_.Vector(flat::kClasses).Table(table.Number(flat::kClass, 4));
    Value object = core::NewSequence(Kind::kObject, context_);
    core::PendingState* const pending = program_.pending.Extend();
    if (pending == nullptr || object.is_none())
      return context_.status.OutOfMemory();
    object.sequence()->type = Text(type.Text(flat::kClassName));
    pending->object = object;
    const int64_t kind = type.Number(flat::kClassKind, 1);
    if (kind < flat::kClassWithAttributes || kind > flat::kClassWithSetState)
      RefuseValue(object.sequence()->type.text(), context_.status);
    pending->state = kind == flat::kClassWithAttributes
                         ? Zip(ReadTexts(type.Vector(flat::kAttributeNames)),
                               table.Vector(flat::kAttributes))
                         : At(table.Number(flat::kState, 4));
    return object;
  }

  // Each is 8 bytes: the opcode, a spare byte, n and x.
  Value ReadInstructions(const FlatVector& instructions) {
    Value tuple = Tuple({});
    for (int64_t i = 0, count = Count(instructions.size()); i < count; ++i) {
      const int64_t bits = instructions.Number(i);
      const Value& name = opcodes_[bits & 0xFF];
      if (!Require(!name.is_none())) break;
      Add(tuple, Tuple({name, bits >> 32, bits >> 16 & 0xFFFF}));
    }
    return tuple;
  }

  Value ReadOperators(const FlatVector& operators) {
    Value tuple = Tuple({});
    for (int64_t i = 0, count = Count(operators.size()); i < count; ++i) {
      const FlatTable op = operators.Table(i);
      Add(tuple, Tuple({Text(op.Text(flat::kOperatorName)),
                        Text(op.Text(flat::kOverload)),
                        op.Number(flat::kArgumentCount, 4, kAllArguments)}));
    }
    return tuple;
  }

  Value ReadArguments(const FlatVector& arguments) {
    Value tuple = Tuple({});
    for (int64_t i = 0; i < arguments.size() && context_.ok(); ++i) {
      const FlatTable argument = arguments.Table(i);
      Add(tuple, Tuple({Field("name", Text(argument.Text(flat::kArgumentName))),
                        Field("type", Text(argument.Text(flat::kArgumentType))),
                        Field("default_value",
                              At(argument.Number(flat::kDefault, 4)))}));
    }
    return tuple;
  }

  Value ReadFunction(const FlatTable& function) {
    const Value code = Tuple(
        {Field("instructions",
               ReadInstructions(function.Vector(flat::kInstructions, 8))),
         Field("operators", ReadOperators(function.Vector(flat::kOperators))),
         Field("constants",
               Gather(Kind::kTuple, function.Vector(flat::kConstants))),
         Field("types", ReadTexts(function.Vector(flat::kTypes))),
         Field("register_size", function.Number(flat::kRegisterCount, 4))});
    const FlatTable schema = function.Table(flat::kSchema);
    return Tuple({Text(function.Text(flat::kFunctionName)), code,
                  Tuple({Field("arguments",
                               ReadArguments(schema.Vector(flat::kArguments))),
                         Field("returns", ReadArguments(schema.Vector(
                                              flat::kReturns)))})});
  }

  core::Program& program_;
  core::RunContext& context_;
  core::Storage* const file_;
  const FlatTable module_;
  int64_t allowance_;
  Value opcodes_;
  Value storages_;
  Value values_;
  Value methods_;  // As in bytecode.pkl.
};

}  // namespace

bool ReadFlatbuffer(core::Program& program, core::RunContext& context) {
  return FlatbufferReader(program, context).Run();
}

}  // namespace whittle::loader
