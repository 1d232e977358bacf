// Failures are exceptions inside the library, and become a status at its edge.
#pragma once

#include "core/function_ref.h"
#include "opnative/opnative.h"

namespace opn {

// The text is a fixed array so that running out of memory can be reported too.
struct Error {
  opn_status status;
  char text[256] = {};

  Error& operator<<(const char* words);
  Error& operator<<(int64_t number);
};

inline Error invalid() { return Error{OPN_INVALID_ARGUMENT}; }

// Runs the body, and keeps any Error that it throws for opn_last_error.
opn_status status_of(FunctionRef<> body);

}  // namespace opn
