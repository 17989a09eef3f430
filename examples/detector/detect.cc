// Prints a line for each object in a binary PPM image: its box as left, top,
// right and bottom, its score and its name.
//
//   detect MODEL IMAGE

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "examples/detector/rt.h"

namespace {

using whittle::Value;

constexpr int64_t kMaxSide = 1333;  // The most that DETR was trained on.

int Fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

// The next number of the header, or 0.
int64_t ReadNumber(std::istream& file) {
  for (std::string comment; (file >> std::ws).peek() == '#';)
    std::getline(file, comment);
  int64_t number = 0;
  file >> number;
  return number;
}

// None if the file is not such an image.
Value ReadImage(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (file.get() != 'P' || file.get() != '6') return {};
  const int64_t width = ReadNumber(file);
  const int64_t height = ReadNumber(file);
  if (ReadNumber(file) != 255 || width < 1 || width > kMaxSide || height < 1 ||
      height > kMaxSide)
    return {};
  std::vector<uint8_t> pixels(height * width * 3);
  file.ignore().read(reinterpret_cast<char*>(pixels.data()),
                     height * width * 3);
  return file ? Value::Tensor(pixels.data(), {height, width, 3}) : Value();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return Fail("usage: detect MODEL IMAGE");
  const Value image = ReadImage(argv[2]);
  if (image.kind() != Value::Kind::kTensor)
    return Fail("the image must be an 8-bit P6 file, at most 1333 on a side");
  auto model =
      whittle::Model::Load(whittle::runtimes::examples_detector_rt(), argv[1]);
  if (!model.ok()) return Fail(model.error());
  auto file = model->ExtraFile("labels.txt");
  if (!file.ok()) return Fail(file.error());
  std::istringstream lines(std::string(
      static_cast<const char*>(file->raw_data()), file->element_count()));
  std::vector<std::string> names;
  for (std::string name; std::getline(lines, name);) names.push_back(name);

  auto found = model->Forward({image});
  if (!found.ok()) return Fail(found.error());
  const Value boxes = (*found)[0];
  const Value scores = (*found)[1];
  const Value labels = (*found)[2];
  for (int64_t i = 0; i < scores.element_count(); ++i) {
    const float* const box = boxes.data<float>() + 4 * i;
    std::printf("%.2f %.2f %.2f %.2f %.4f %s\n", box[0], box[1], box[2], box[3],
                scores.data<float>()[i],
                names.at(labels.data<int64_t>()[i]).c_str());
  }
}
