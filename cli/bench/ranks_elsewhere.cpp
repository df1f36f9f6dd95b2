// In the command that does not link MPI, a benchmark across ranks starts the one that does.
#include <unistd.h>

#include <fstream>

#include "bench/bench.hpp"

namespace weft::cli::bench {

std::vector<Row> scale_on_ranks(const Settings& /*settings*/, const std::vector<Case>& /*cases*/) {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "weft" / "weft-ranks";
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execv(program.c_str(), arguments.data());
  throw Error(ErrorCode::no_device, "this Weft was built without MPI: it cannot start " + program.string());
}

}  // namespace weft::cli::bench
