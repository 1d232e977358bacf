#include "core/error.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace opn {

static thread_local Error last_error{OPN_OK};

Error& Error::operator<<(const char* words) {
  const size_t used = std::strlen(text);
  std::snprintf(text + used, sizeof text - used, "%s", words);
  return *this;
}

Error& Error::operator<<(int64_t number) {
  char digits[24];
  std::snprintf(digits, sizeof digits, "%" PRId64, number);
  return *this << digits;
}

opn_status status_of(FunctionRef<> body) {
  try {
    body();
    return OPN_OK;
  } catch (const Error& error) {
    last_error = error;
    return error.status;
  }
}

}  // namespace opn

const char* opn_last_error() { return opn::last_error.text; }
