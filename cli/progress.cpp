#include "progress.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <iostream>
#include <thread>

#include "report.hpp"
#include "weft/files.hpp"

namespace weft::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
std::atomic<bool> has_drawn = false;

/// Such as "1:05" or "2:03:20".
std::string clock_text(double seconds) {
  const long whole = std::lround(std::fmin(seconds, 1e9));
  const auto padded = [](long part) { return std::to_string(100 + part % 60).substr(1); };
  return (whole >= 3600 ? std::to_string(whole / 3600) + ":" + padded(whole / 60) : std::to_string(whole / 60)) + ":" +
         padded(whole);
}

}  // namespace

void show_progress(const Job& job, double bytes) {
  constexpr int kWidth = 30;
  if (isatty(STDERR_FILENO) == 0) return;
  const auto start = std::chrono::steady_clock::now();
  while (!job.wait_for(0.2)) {
    const double done = std::fmin(job.progress(), 1);
    const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::string bar(std::lround(done * kWidth), '#');
    bar.resize(kWidth, '.');
    has_drawn = true;
    std::cerr << kClearLine + ("[" + bar + "] " + std::to_string(static_cast<int>(100 * done)) + "%") +
                     (done > 0 ? "  " + bytes_text(done * bytes / elapsed) + "/s  " +
                                     clock_text(elapsed / done - elapsed) + " left"
                               : "");
  }
  if (has_drawn.exchange(false)) std::cerr << kClearLine;
}

void clean_up_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Such as under nohup.
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int number = 0;
    if (sigwait(&signals, &number) != 0) return;
    discard_unfinished_files();
    if (has_drawn) std::cerr << kClearLine;
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(number);
  }).detach();
}

}  // namespace weft::cli
