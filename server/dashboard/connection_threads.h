#ifndef WHITTLE_SERVER_DASHBOARD_CONNECTION_THREADS_H_
#define WHITTLE_SERVER_DASHBOARD_CONNECTION_THREADS_H_

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "absl/time/time.h"

namespace whittle::server {

// Gives each connection a thread. At the limit, a new connection cuts off the
// oldest, so no number of slow clients keeps a quick one waiting.
class ConnectionThreads {
 public:
  explicit ConnectionThreads(size_t limit) : limit_(limit) {}
  ~ConnectionThreads() { Finish(absl::UnixEpoch()); }

  // Runs `serve`, and then closes `socket`.
  void Start(int socket, std::function<void()> serve);

  // Ends the connections that wait for a request. Answers are still sent.
  void StopReading();

  // Waits for every thread, and cuts off the connections left at `deadline`.
  void Finish(absl::Time deadline);

 private:
  struct Connection {
    int socket;
    bool cut_off = false;
    std::thread thread;
  };

  void CutOffAllBut(size_t kept);
  void JoinEnded();

  size_t limit_;
  std::mutex mutex_;
  std::condition_variable one_ended_;
  std::list<Connection> open_;  // The newest first.
  std::list<Connection> ended_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_DASHBOARD_CONNECTION_THREADS_H_
