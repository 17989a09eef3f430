#include "compiler/aot/fold.h"

#include <utility>

namespace whittle::aot {
namespace {

using Place = Buffer::Place;

constexpr int64_t kSmallBytes = 4096;

class Folder {
 public:
  explicit Folder(Launches& model)
      : model_(model),
        writers_(model.buffers.size()),
        kept_(model.launches.size()) {
    for (int i = 0; i < std::ssize(model.launches); ++i) {
      ForEachView(model.launches[i], [&](const View& view, bool is_output) {
        if (is_output) writers_[view.buffer].push_back(i);
      });
    }
  }

  void Run() {
    for (int i = 0; i < std::ssize(model_.buffers); ++i) {
      if (model_.buffers[i].output >= 0 || model_.buffers[i].is_state)
        Compute(i);
    }
    while (!pending_.empty()) {
      const int time = pending_.back();
      pending_.pop_back();
      ForEachView(model_.launches[time], [&](const View& view, bool is_output) {
        is_output ? Compute(view.buffer) : Read(view.buffer, time);
      });
    }
    model_.launches.Filter([this](int64_t i) -> bool { return kept_[i]; });
  }

 private:
  bool IsWorthStoring(int index) const {
    int64_t sources = 0;
    for (const int writer : writers_[index]) {
      ForEachView(model_.launches[writer],
                  [&](const View& view, bool is_output) {
                    sources += is_output ? 0 : model_.buffers[view.buffer].size;
                  });
    }
    return model_.buffers[index].size <= kSmallBytes + 2 * sources;
  }

  void Read(int index, int time) {
    Buffer& buffer = model_.buffers[index];
    const std::vector<int>& writers = writers_[index];
    if (buffer.is_state) return;
    if (!writers.empty() && (buffer.depends_on_inputs ||
                             writers.back() >= time || !IsWorthStoring(index)))
      return Compute(index);
    if (buffer.place == Place::kUnused)
      buffer.place = buffer.input >= 0 ? Place::kInput : Place::kWeights;
  }

  void Compute(int index) {
    Buffer& buffer = model_.buffers[index];
    const Place place = buffer.is_state      ? Place::kState
                        : buffer.output >= 0 ? Place::kOutput
                                             : Place::kArena;
    if (std::exchange(buffer.place, place) == place) return;
    for (const int writer : writers_[index]) {
      if (!kept_[writer]) pending_.push_back(writer);
      kept_[writer] = true;
    }
  }

  Launches& model_;
  std::vector<std::vector<int>> writers_;  // By buffer, in order.
  std::vector<bool> kept_;                 // By launch.
  std::vector<int> pending_;
};

}  // namespace

void FoldLaunches(Launches& model) { Folder(model).Run(); }

}  // namespace whittle::aot
