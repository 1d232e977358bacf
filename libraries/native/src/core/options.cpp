#include "core/options.h"

#include <cstdlib>
#include <cstring>

#include "core/error.h"

namespace opn {

constexpr int64_t kMaxBlock = int64_t{1} << 30;
constexpr int64_t kMaxThreads = 1024;

static Options current;

const Options& options() { return current; }

int64_t scheduled_block(int64_t automatic) { return current.manual ? current.block : automatic; }

static bool same(const char* a, const char* b) { return std::strcmp(a, b) == 0; }

static int64_t read_count(const char* name, const char* value, int64_t limit) {
  char* end = nullptr;
  const int64_t count = std::strtoll(value, &end, 10);
  if (*end != '\0' || count < 1 || count > limit) {
    throw invalid() << name << " is '" << value << "', should be an integer from 1 to " << limit;
  }
  return count;
}

static void set_option(const char* name, const char* value) {
  if (!name || !value) throw invalid() << "an option needs a name and a value";
  if (same(name, "schedule")) {
    if (!same(value, "auto") && !same(value, "manual")) {
      throw invalid() << "schedule is '" << value << "', should be auto or manual";
    }
    current.manual = same(value, "manual");
  } else if (same(name, "block")) {
    current.block = read_count(name, value, kMaxBlock);
  } else if (same(name, "threads")) {
    current.threads = static_cast<int>(read_count(name, value, kMaxThreads));
  } else {
    throw invalid() << "unknown option '" << name << "'; there are schedule, block and threads";
  }
}

}  // namespace opn

opn_status opn_set_option(const char* name, const char* value) {
  return opn::status_of([&] { opn::set_option(name, value); });
}
