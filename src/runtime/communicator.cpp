#include "runtime/communicator.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

#include "support/binary_serializer.hpp"

namespace ludyn::engine {
namespace {

using namespace std::chrono_literals;

struct Launch {
  long rank = 0, rank_count = 1;
};

/// Whether this command was typed in the shell of `srun --pty`, whose Slurm variables describe the
/// shell's step. The tasks of another srun typed there inherit SLURM_PTY_PORT, but each is its
/// step's task process, or a descendant of it with no controlling terminal.
bool is_in_slurm_shell() {
  if (std::getenv("SLURM_PTY_PORT") == nullptr) return false;
  const char* task_pid = std::getenv("SLURM_TASK_PID");
  if (task_pid == nullptr) return true;
  return std::strtol(task_pid, nullptr, 10) != getpid() && std::ifstream("/dev/tty").is_open();
}

std::optional<Launch> read_launch(const char* rank_variable, const char* size_variable) {
  const char* rank = std::getenv(rank_variable);
  const char* size = std::getenv(size_variable);
  if (rank == nullptr || size == nullptr) return std::nullopt;
  return Launch{std::strtol(rank, nullptr, 10), std::strtol(size, nullptr, 10)};
}

/// From the variables that Open MPI, MPICH or Intel MPI, and Slurm's srun set.
Launch find_launch() {
  const char* setting = std::getenv("LUDYN_MPI");
  if (setting != nullptr && std::string_view(setting) == "0") return {};
  if (const auto launch = read_launch("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"))
    return *launch;
  // srun --mpi=pmi2 sets PMI_RANK too, but only mpiexec sets MPI_LOCALNRANKS.
  if (std::getenv("MPI_LOCALNRANKS") == nullptr && is_in_slurm_shell()) return {};
  return read_launch("PMI_RANK", "PMI_SIZE")
      .or_else([] { return read_launch("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"); })
      .value_or(Launch{});
}

/// Only rank 0 fails, because a launcher may kill it before it prints if another rank fails first.
[[noreturn]] void throw_launch_error(const Launch& launch, const std::string& cause) {
  if (launch.rank != 0) throw ShutdownRequested();
  throw InputError(
      fmt::format("{} processes were started, but {}. If each has its own work, set LUDYN_MPI=0",
                  launch.rank_count, cause));
}

std::string get_host_name() {
  std::string name(256, '\0');
  gethostname(name.data(), name.size() - 1);
  return name.substr(0, name.find('\0'));
}

}  // namespace

bool Communicator::is_root_process() { return find_launch().rank == 0; }

std::unique_ptr<Communicator> Communicator::join() {
  const Launch launch = find_launch();
  if (launch.rank_count <= 1) return nullptr;
  // Open MPI's own plugins need its symbols to be global.
  void* library = dlopen("libludyn_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  void* entry = library != nullptr ? dlsym(library, "ludyn_mpi_transport") : nullptr;
  if (entry == nullptr) {
    throw_launch_error(
        launch, fmt::format("this ludyn has no MPI ({}), so each would repeat the whole run. "
                            "Install libopenmpi-dev and build it again",
                            dlerror()));
  }
  Transport& transport = *reinterpret_cast<decltype(&ludyn_mpi_transport)>(entry)();
  if (transport.rank_info().rank_count != launch.rank_count) {
    transport.finalize();
    throw_launch_error(
        launch, "MPI did not join them. Use the launcher of the MPI that ludyn was built with");
  }
  return std::make_unique<Communicator>(transport);
}

std::optional<Message> Communicator::poll() {
  std::optional<Message> message = transport_.poll();
  if (message && message->tag == Tag::shutdown) throw ShutdownRequested();
  if (message && message->tag == Tag::failure) {
    std::string cause;
    deserialize_from_bytes(message->body, cause);
    throw RunError(cause);
  }
  return message;
}

Message Communicator::wait_for_message(const Progress& progress) {
  // A blocking MPI receive would busy-wait on a core that the root may need.
  for (auto delay = 50us;; delay = std::min(2 * delay, 10000us)) {
    progress.throw_if_interrupted();
    if (auto message = poll()) return *std::move(message);
    std::this_thread::sleep_for(delay);
  }
}

void Communicator::broadcast(Tag tag, const std::string& body) {
  for (int rank = 1; rank < size(); ++rank) send(rank, tag, body);
}

void Communicator::begin_batch(const std::string& description) {
  is_in_batch_ = true;
  broadcast(Tag::batch, description);
}

void Communicator::end_batch() {
  broadcast(Tag::end_of_batch, "");
  is_in_batch_ = false;
}

void Communicator::close(int status) {
  if (is_in_batch_) transport_.abort(status);
  broadcast(Tag::shutdown, "");
  transport_.finalize();
}

void Communicator::wait_for_batch(const Progress& progress) {
  if (!next_batch_) next_batch_ = wait_for_message(progress).body;
}

std::string Communicator::take_batch(const Progress& progress) {
  wait_for_batch(progress);
  return *std::exchange(next_batch_, std::nullopt);
}

void Communicator::fail(const std::string& cause) {
  std::string text = fmt::format("rank {} on {}: {}", rank_info_.rank, get_host_name(), cause);
  send(0, Tag::failure, serialize_to_bytes(text));
  for (const auto end = std::chrono::steady_clock::now() + 60s;
       std::chrono::steady_clock::now() < end;) {
    const auto message = transport_.poll();
    if (message && message->tag == Tag::shutdown) throw ShutdownRequested();
    std::this_thread::sleep_for(1ms);
  }
  fmt::print(stderr, "ludyn: {}\n", text);
  transport_.abort(1);
  std::abort();
}

}  // namespace ludyn::engine
