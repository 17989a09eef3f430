// Packs the tensors of a run into one arena.
//
// The planner notes when each storage of a run is made and freed, on a clock
// that ticks at both. After the run it gives each an offset: the largest first,
// at the lowest place that is free throughout its life. Those that end up above
// the most that is ever alive go earlier in the next try. The next run takes
// those offsets for as long as it does the same at each tick, with sizes that
// are no larger. From the first difference on, live buffers stay where they are
// and new ones spill to the heap; that run then becomes the plan.
//
// Storages that outlive the run, which are its results and what it left in
// attributes, are not in the arena. They come from the pool, as do those beyond
// kMaxBuffers, since packing takes quadratic time.

#ifndef WHITTLE_RUNTIME_CORE_MEMORY_PLANNER_H_
#define WHITTLE_RUNTIME_CORE_MEMORY_PLANNER_H_

#include <cstdint>

#include "runtime/core/run_context.h"
#include "runtime/core/tensor.h"
#include "runtime/core/vector.h"

namespace whittle::core {

class MemoryPlanner : public Resources {
 public:
  static constexpr int kMaxBuffers = 4096;
  static constexpr int32_t kEscapes = INT32_MAX;

  struct Buffer {
    int64_t size;  // A multiple of the alignment.
    int64_t offset;
    int32_t birth;
    int32_t death;  // Or kEscapes.
    Storage* live;
    // Where a length grows: the bytes that were last asked for, since the
    // alignment hides the first steps. It is 0 once the buffer has room.
    int64_t asked;
    // While packing.
    Buffer* above;  // The one at the next offset.
    int64_t priority;
    int64_t trial_offset;
  };

  MemoryPlanner() = default;
  MemoryPlanner(const MemoryPlanner&) = delete;
  MemoryPlanner& operator=(const MemoryPlanner&) = delete;
  ~MemoryPlanner();

  // Takes the caller's memory as the arena. What does not fit comes from the
  // pool.
  void UseArena(void* arena, int64_t size);

  // These return false for lack of memory. If EndRun does, a value that the
  // model kept is lost, and no later run begins.
  bool BeginRun();
  bool EndRun();

  // For the rest of this run, a storage that has outgrown its place a little
  // gets room to grow as `length` does, up to `bound`. So the plan soon holds
  // for every length. A bound of 0 is unknown, and then the room is doubled. It
  // does nothing unless the resources are a planner's.
  static void ExpectGrowth(Resources* resources, int64_t length, int64_t bound);

  // Sets the offsets, and returns the arena's size. It tries less hard if
  // `briefly`.
  static int64_t Pack(Buffer* begin, Buffer* end, bool briefly = false);

  bool kept_to_plan() const { return on_plan_; }  // In the last run.
  // What the plan needs, from an aligned address.
  int64_t arena_size() const { return planned_size_; }
  const Vector<Buffer>& buffers() const { return buffers_; }

 private:
  static bool Place(Resources& resources, Storage& storage);
  static bool PlaceWithRoom(Resources& resources, Storage& storage);
  static void Forget(Storage* storage);

  Vector<Buffer> buffers_;
  int count_ = 0;  // Of this run.
  int32_t clock_ = 0;
  bool on_plan_ = false;
  bool missed_before_ = false;
  bool broken_ = false;
  bool arena_is_lent_ = false;
  int64_t planned_size_ = 0;
  int64_t growth_ = 0;  // For PlaceWithRoom.
  Storage arena_ = {};
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_MEMORY_PLANNER_H_
