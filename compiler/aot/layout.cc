#include "compiler/aot/layout.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runtime/core/memory_planner.h"

namespace whittle::aot {
namespace {

using Place = Buffer::Place;
using Interval = core::MemoryPlanner::Buffer;

int64_t Aligned(int64_t size, int64_t alignment = core::kAlignment) {
  return (size + alignment - 1) & -alignment;
}

// Whether the loop only reads `input`, and reaches the elements of both buffers
// at the same places.
bool MoveInStep(const Step& loop, int input, int result) {
  const View* first = nullptr;
  bool alike = true;
  for (const Launch& launch : loop.launches) {
    ForEachView(launch, [&](const View& view, bool is_output) {
      if (view.buffer != input && view.buffer != result) return;
      alike &= !is_output || view.buffer == result;
      if (first == nullptr) first = &view;
      alike &= view.offset == first->offset && view.sizes == first->sizes &&
               view.strides == first->strides &&
               ElementSize(view.dtype) == ElementSize(first->dtype);
    });
  }
  return alike;
}

// A loop reads an element of each input before it writes one, so a result may
// take the place of an input that nothing reads later. Returns the buffer whose
// place each such result has, and joins their lives.
std::map<int, int> ReuseInputs(const Launches& model,
                               const std::vector<Step>& steps,
                               const Layout& layout,
                               std::map<int, Interval>& lives) {
  std::map<int, int> places;
  for (int time = 0; time < std::ssize(steps); ++time) {
    if (!steps[time].is_loop) continue;
    for (const int result : layout.first_used[time]) {
      const Buffer& buffer = model.buffers[result];
      if (!lives.contains(result) || buffer.initial || buffer.input >= 0)
        continue;
      for (const Launch& launch : steps[time].launches) {
        ForEachView(launch, [&](const View& input, bool is_output) {
          const auto taken = places.find(input.buffer);
          const auto life =
              lives.find(taken != places.end() ? taken->second : input.buffer);
          if (is_output || places.contains(result) || life == lives.end() ||
              life->second.birth == time || life->second.death != time + 1 ||
              life->second.size < lives[result].size ||
              std::ranges::any_of(
                  layout.first_used[time],
                  [&](int other) {
                    return places.contains(other) &&
                           places[other] == life->first;
                  }) ||
              !MoveInStep(steps[time], input.buffer, result))
            return;
          places[result] = life->first;
          life->second.death = lives[result].death;
          lives.erase(result);
        });
      }
    }
  }
  return places;
}

}  // namespace

Layout LayOut(Launches& model, const std::vector<Step>& steps, bool is_tight) {
  const int64_t alignment = is_tight ? sizeof(double) : core::kAlignment;
  Layout layout = {.first_used = std::vector<std::vector<int>>(steps.size())};
  std::unordered_map<std::string_view, int64_t> stored;
  const auto store = [&](std::string_view bytes, bool copies) {
    const auto [entry, is_new] = stored.emplace(bytes, layout.weights.size());
    if (is_new) {
      layout.weights.Append(copies ? absl::Cord(bytes)
                                   : absl::MakeCordFromExternal(bytes, [] {}));
      const std::string padding(
          Aligned(std::ssize(bytes), alignment) - bytes.size(), '\0');
      layout.weights.Append(padding);
    }
    return entry->second;
  };

  // Weights go in the order of their use, which suits the prefetchers.
  std::map<int, Interval> lives;
  for (int time = 0; time < std::ssize(steps); ++time) {
    for (const Launch& launch : steps[time].launches) {
      ForEachView(launch, [&](const View& view, bool) {
        if (steps[time].scalars.contains(view.buffer)) return;
        Buffer& buffer = model.buffers[view.buffer];
        const auto [life, is_new] = lives.emplace(
            view.buffer, Interval{.size = Aligned(buffer.size), .birth = time});
        life->second.death = time + 1;
        if (!is_new) return;
        layout.first_used[time].push_back(view.buffer);
        if (buffer.place == Place::kWeights) {
          buffer.offset = store(buffer.final, /*copies=*/false);
          return;
        }
        if (buffer.is_state) {
          buffer.offset = layout.state_bytes;
          layout.state_bytes += Aligned(std::max<int64_t>(buffer.size, 1));
        }
        if (buffer.initial &&
            (!buffer.is_state ||
             buffer.initial->find_first_not_of('\0') != std::string::npos)) {
          layout.initial_offsets[view.buffer] =
              store(*buffer.initial, /*copies=*/true);
        }
      });
    }
  }

  std::erase_if(lives, [&](const auto& life) {
    return model.buffers[life.first].place != Place::kArena;
  });
  const std::map<int, int> places =
      is_tight ? ReuseInputs(model, steps, layout, lives)
               : std::map<int, int>();
  std::vector<Interval> intervals;
  intervals.reserve(lives.size());
  for (const auto& [index, life] : lives) intervals.push_back(life);
  layout.arena_bytes = core::MemoryPlanner::Pack(
      intervals.data(), intervals.data() + intervals.size());
  for (size_t i = 0; const auto& [index, life] : lives)
    model.buffers[index].offset = intervals[i++].offset;
  for (const auto& [index, place] : places)
    model.buffers[index].offset = model.buffers[place].offset;
  return layout;
}

}  // namespace whittle::aot
