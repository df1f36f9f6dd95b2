// weft bench.
#pragma once

#include <cmath>
#include <functional>
#include <variant>

#include "bench/reference.hpp"

namespace weft::cli::bench {

struct Settings {
  RuntimeOptions runtime;
  std::string job;
  std::vector<std::string> shapes;
  Case base;  ///< what all the cases have in common
  std::vector<std::string> memories;
  std::vector<std::string> peers;
  int repeats = 0;
  Index iterations = 10;
  bool normalize = false;
  int random_cases = 0;
  unsigned seed = 1;
  std::string scaling;
  std::string machine_file;
  bool json = false;

  [[nodiscard]] bool wants(const std::string& peer) const {
    return peers.empty() || std::find(peers.begin(), peers.end(), peer) != peers.end();
  }
};

/// Named columns. A number that was not measured is NaN.
using Row = std::vector<std::pair<std::string, std::variant<std::string, double>>>;

/// Times are seconds.
struct Measures {
  double planning = NAN;
  double run = NAN;
  double predicted = NAN;
  double error = NAN;
  double of_ceiling = NAN;
  double speedup = NAN;
};

Row comparison_row(const std::string& job, const std::string& memory, const std::string& library,
                   const Measures& measures);

/// `shapes` is such as "512x512", or "512x512:9x9" with a kernel.
Case with_shapes(Case job, const std::string& shapes);

Location first_gpu_or_host(const Runtime& runtime);

struct Timing {
  double seconds = 0;
  double error = 0;
};

/// Fills `in`, checks the warm-up's result in `out`, and times `run`.
Timing time_checked(const Settings& settings, const Runtime& runtime, const Case& job, const Reference& reference,
                    const Output& in, const Input& out, const std::function<void()>& run, bool overwrites_input,
                    const std::function<void()>& between_runs = nullptr);

/// Weft beside its peers, with the arrays in each kind of memory.
std::vector<Row> compare(const Settings& settings, const std::vector<Case>& cases);

/// Derivatives, deconvolutions, matches or streams, with the arrays on the first GPU if there is one.
std::vector<Row> time_pipelines(const Settings& settings);

/// Weft on more and more devices.
std::vector<Row> scale(const Settings& settings, const std::vector<Case>& cases);

/// Weft on the ranks that a launcher started, or on more and more of them. Only the first rank gets rows.
std::vector<Row> scale_on_ranks(const Settings& settings, const std::vector<Case>& cases);

MachineModel read_machine(const std::string& path);
void print_json(const std::vector<Row>& rows);

void run(const Settings& settings);

}  // namespace weft::cli::bench
