#include "server/dashboard/connection_threads.h"

#include <sys/socket.h>
#include <unistd.h>

#include <system_error>
#include <utility>

namespace whittle::server {

void ConnectionThreads::Start(int socket, std::function<void()> serve) {
  const std::lock_guard lock(mutex_);
  JoinEnded();
  CutOffAllBut(limit_ - 1);
  const auto connection = open_.insert(open_.begin(), {.socket = socket});
  try {
    connection->thread =
        std::thread([this, connection, serve = std::move(serve)] {
          serve();
          const std::lock_guard ending(mutex_);
          close(connection->socket);
          ended_.splice(ended_.end(), open_, connection);
          one_ended_.notify_all();
        });
  } catch (const std::system_error&) {
    // The system has no thread to spare.
    close(socket);
    open_.erase(connection);
  }
}

void ConnectionThreads::StopReading() {
  const std::lock_guard lock(mutex_);
  for (const Connection& connection : open_)
    shutdown(connection.socket, SHUT_RD);
}

void ConnectionThreads::Finish(absl::Time deadline) {
  std::unique_lock lock(mutex_);
  const auto all_ended = [this] { return open_.empty(); };
  one_ended_.wait_until(lock, absl::ToChronoTime(deadline), all_ended);
  CutOffAllBut(0);
  one_ended_.wait(lock, all_ended);
  JoinEnded();
}

// Their threads' reads and writes fail at once.
void ConnectionThreads::CutOffAllBut(size_t kept) {
  size_t count = 0;
  for (Connection& connection : open_) {
    if (++count > kept && !std::exchange(connection.cut_off, true))
      shutdown(connection.socket, SHUT_RDWR);
  }
}

void ConnectionThreads::JoinEnded() {
  for (Connection& connection : ended_) connection.thread.join();
  ended_.clear();
}

}  // namespace whittle::server
