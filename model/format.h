// What the .ptl files that Whittle writes are made of.

#ifndef WHITTLE_MODEL_FORMAT_H_
#define WHITTLE_MODEL_FORMAT_H_

namespace whittle::model {

inline constexpr int kBytecodeVersion = 8;
// That of PyTorch 2.9, whose operators the catalog declares. With a lower one,
// loaders would apply older meanings.
inline constexpr int kOperatorVersion = 10;

// The zip record that marks a file as Whittle's. It holds kFormatVersion as
// text. Raise that only if an older optimizer would misread a newer file.
inline constexpr char kFormatRecord[] = "whittle_format";
inline constexpr int kFormatVersion = 1;

// The record that input_record.h describes. Only host tools read it.
inline constexpr char kInputsRecord[] = "whittle_inputs";

// A file of example inputs, which the rules hand on, has this record with its
// version, and in data.pkl a tuple of (method, tuple of inputs).
inline constexpr char kExamplesRecord[] = "whittle_examples";
inline constexpr char kExamplesVersion[] = "1\n";

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_FORMAT_H_
