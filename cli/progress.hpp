// What a person at a terminal sees and can do while a job runs.
#pragma once

#include "weft/plan.hpp"

namespace weft::cli {

/// If standard error is a terminal, draws a bar there until the job is done, and then removes it. The rate counts
/// `bytes` for the whole job.
void show_progress(const Job& job, double bytes);

/// Makes Ctrl-C, a hang-up and a request to terminate remove the unfinished files, and then end the process as they
/// would have. Before any other thread starts.
void clean_up_on_signals();

}  // namespace weft::cli
