#include "runtime/core/memory_planner.h"

#include <span>

#include "runtime/core/replay.h"

namespace whittle::core {

namespace {

using Buffer = MemoryPlanner::Buffer;

constexpr int kMostTries = 64;
constexpr int64_t kPackingSteps = 1 << 22;  // Some milliseconds.

// Sets the trial offsets, by priority. Returns the size that they need.
int64_t PlaceInOrder(std::span<Buffer> buffers) {
  for (Buffer& buffer : buffers) buffer.trial_offset = -1;
  Buffer* lowest = nullptr;
  for (int64_t size = 0;;) {
    Buffer* next = nullptr;
    for (Buffer& buffer : buffers) {
      if (buffer.trial_offset < 0 && buffer.death != MemoryPlanner::kEscapes &&
          (next == nullptr || buffer.priority > next->priority))
        next = &buffer;
    }
    if (next == nullptr) return size;
    int64_t offset = 0;
    for (const Buffer* placed = lowest;
         placed != nullptr && placed->trial_offset < offset + next->size;
         placed = placed->above) {
      const int64_t top = placed->trial_offset + placed->size;
      if (placed->birth < next->death && next->birth < placed->death &&
          top > offset)
        offset = top;
    }
    next->trial_offset = offset;
    Buffer** link = &lowest;
    while (*link != nullptr && (*link)->trial_offset < offset)
      link = &(*link)->above;
    next->above = *link;
    *link = next;
    if (offset + next->size > size) size = offset + next->size;
  }
}

}  // namespace

MemoryPlanner::~MemoryPlanner() {
  if (replay != nullptr) replay->Delete();
  ClosePool(pool);
  Free(arena_.allocation);
}

void MemoryPlanner::UseArena(void* arena, int64_t size) {
  arena_is_lent_ = true;
  arena_.data = AlignUp(arena);
  arena_.size = size - (arena_.data - static_cast<char*>(arena));
}

bool MemoryPlanner::BeginRun() {
  place = Place;
  count_ = clock_ = 0;
  on_plan_ = true;
  if (!arena_is_lent_ && arena_.size < planned_size_) {
    Free(arena_.allocation);
    arena_.size = planned_size_;
    if (!AllocateData(arena_, nullptr)) {
      arena_.size = 0;
      return false;
    }
  }
  return !broken_;
}

bool MemoryPlanner::Place(Resources& resources, Storage& storage) {
  auto& self = static_cast<MemoryPlanner&>(resources);
  if (self.count_ == kMaxBuffers || storage.size > INT64_MAX / 2 / kMaxBuffers)
    return AllocateData(storage, self.pool);
  if (self.count_ == self.buffers_.size()) {
    self.on_plan_ = false;
    if (self.buffers_.Extend() == nullptr) return false;
  }
  Buffer& buffer = self.buffers_[self.count_];
  const int64_t size = (storage.size + kAlignment - 1) & -kAlignment;
  self.on_plan_ &= buffer.birth == self.clock_ &&
                   (size <= buffer.size || buffer.death == kEscapes);
  if (!self.on_plan_ || buffer.death == kEscapes) buffer.size = size;
  buffer.birth = self.clock_++;
  buffer.live = &storage;
  storage.release = Forget;
  storage.planner = &self;
  storage.plan_index = self.count_++;
  if (!self.on_plan_) return AllocateData(storage, nullptr);
  if (buffer.death == kEscapes || buffer.offset + size >= self.arena_.size)
    return AllocateData(storage, self.pool);
  storage.data = self.arena_.data + buffer.offset;
  return true;
}

void MemoryPlanner::ExpectGrowth(Resources* resources, int64_t length,
                                 int64_t bound) {
  constexpr int64_t kMostGrowth = 1 << 16;
  if (resources == nullptr || resources->place != Place || length < 1) return;
  auto& self = static_cast<MemoryPlanner&>(*resources);
  const int64_t growth = bound > 0 ? (bound - 1) / length + 1 : 2;
  self.growth_ = growth < kMostGrowth ? growth : kMostGrowth;
  self.place = PlaceWithRoom;
}

bool MemoryPlanner::PlaceWithRoom(Resources& resources, Storage& storage) {
  constexpr int64_t kMostBytes = int64_t{1} << 30;
  auto& self = static_cast<MemoryPlanner&>(resources);
  const int64_t wanted = storage.size;
  const int64_t index = self.count_;
  bool has_room = false;
  if (index < self.buffers_.size() && wanted < kMostBytes &&
      self.buffers_[index].birth == self.clock_) {
    const Buffer& planned = self.buffers_[index];
    const int64_t before = planned.asked > 0 ? planned.asked : planned.size;
    // A leap has another cause, such as a prompt after single tokens.
    if (wanted <= 2 * planned.size) {
      storage.size = wanted <= before ? planned.size : wanted * self.growth_;
      has_room = wanted > before || planned.asked == 0;
    }
  }
  const bool placed = Place(resources, storage);
  if (index < self.count_) self.buffers_[index].asked = has_room ? 0 : wanted;
  storage.size = wanted;
  return placed;
}

void MemoryPlanner::Forget(Storage* storage) {
  auto& self = *static_cast<MemoryPlanner*>(storage->planner);
  Buffer& buffer = self.buffers_[storage->plan_index];
  self.on_plan_ &= buffer.death == self.clock_;
  buffer.death = self.clock_++;
  buffer.live = nullptr;
}

bool MemoryPlanner::EndRun() {
  on_plan_ &= count_ == buffers_.size();
  buffers_.Truncate(count_);
  for (Buffer& buffer : buffers_) {
    Storage* const storage = buffer.live;
    if (storage == nullptr) continue;
    on_plan_ &= buffer.death == kEscapes;
    buffer.death = kEscapes;
    buffer.live = nullptr;
    storage->release = nullptr;
    storage->planner = nullptr;
    // The plan expected it to die, so it must leave the arena.
    if (storage->allocation == nullptr) broken_ |= !MoveToHeap(*storage);
  }
  // A model whose every run differs would pay for a careful plan each time.
  if (!on_plan_)
    planned_size_ = Pack(buffers_.begin(), buffers_.end(), missed_before_);
  missed_before_ = !on_plan_;
  return !broken_;
}

int64_t MemoryPlanner::Pack(Buffer* begin, Buffer* end, bool briefly) {
  const std::span buffers(begin, end);
  int64_t least = 0;
  for (Buffer& buffer : buffers) {
    buffer.priority = buffer.size;
    int64_t alive = 0;
    for (const Buffer& other : buffers) {
      if (other.birth <= buffer.birth && buffer.birth < other.death &&
          other.death != kEscapes)
        alive += other.size;
    }
    if (alive > least) least = alive;
  }
  const int64_t good = least + least / 32;
  int64_t best = INT64_MAX;
  int64_t budget = briefly ? 0 : kPackingSteps;
  for (int tries = 0; tries < kMostTries && best > good && budget >= 0;
       ++tries) {
    budget -= std::ssize(buffers) * std::ssize(buffers);
    const int64_t size = PlaceInOrder(buffers);
    for (Buffer& buffer : buffers) {
      if (size < best) buffer.offset = buffer.trial_offset;
      if (buffer.trial_offset + buffer.size > good)
        buffer.priority += buffer.size + least / 16;
    }
    if (size < best) best = size;
  }
  // One spare byte, so that an empty buffer has an address inside the arena.
  return best + 1;
}

}  // namespace whittle::core
