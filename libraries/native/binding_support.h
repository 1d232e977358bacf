// Helpers for bindings.yaml: from the worker's tensors to opnative's arguments.
#include <cstdlib>

static opn_dtype dtype_of(const opgate::Tensor& tensor) {
  static const std::map<std::string, opn_dtype> dtypes = {
      {"bool", OPN_BOOL},       {"int8", OPN_INT8},       {"uint8", OPN_UINT8},
      {"int16", OPN_INT16},     {"int32", OPN_INT32},     {"int64", OPN_INT64},
      {"float16", OPN_FLOAT16}, {"float32", OPN_FLOAT32}, {"float64", OPN_FLOAT64},
      {"bfloat16", OPN_BFLOAT16}};
  return dtypes.at(tensor.dtype);
}

// A temporary that lasts for the call. An absent optional tensor becomes a null pointer.
struct Argument : opn_tensor {
  bool present;

  Argument(const opgate::Tensor& tensor) : opn_tensor{}, present(tensor.present) {
    if (!present) return;
    data = tensor.data;
    dtype = dtype_of(tensor);
    rank = tensor.rank();
    shape = tensor.shape.data();
  }

  operator const opn_tensor*() const { return present ? this : nullptr; }
};

static opn_context context;

static void check(opn_status status) {
  if (status != OPN_OK) throw std::runtime_error(opn_last_error());
}

// The context, with the number of threads that the case asks for, or else the target's.
static const opn_context* prepared() {
  static int current = 0;
  if (opgate::threads != current) {
    current = opgate::threads;
    // The option cannot be unset, so it is given OpenMP's number, which every worker has.
    const auto option = opgate::options.find("threads");
    const char* usual =
        option == opgate::options.end() ? std::getenv("OMP_NUM_THREADS") : option->second.c_str();
    check(opn_set_option("threads", current ? std::to_string(current).c_str() : usual));
  }
  return &context;
}

// A tensor that the library allocates: an output that it sizes, or a program's intermediate.
struct Result : opn_result {
  opn_tensor view;

  Result() : opn_result{}, view{} {}
  Result(opn_dtype type, const opgate::Tensor& like) : Result() {
    check(opn_allocate(&context, type, like.shape.data(), like.rank(), this));
  }
  Result(const Result&) = delete;
  ~Result() { opn_release(this); }

  operator const opn_tensor*() { return &(view = {data, dtype, rank, shape}); }

  void assign_to(opgate::Tensor& out) const {
    if (dtype != dtype_of(out)) throw std::runtime_error("the result is not " + out.dtype);
    static const size_t sizes[] = {1, 1, 1, 2, 4, 8, 2, 4, 8};  // by opn_dtype
    size_t bytes = sizes[dtype];
    for (int axis = 0; axis < rank; ++axis) bytes *= shape[axis];
    out.assign(data, bytes, {shape, shape + rank});
  }
};

static const int64_t* item(const std::optional<int64_t>& value) {
  return value ? &*value : nullptr;
}

// opnative tells "no list" from an empty one by a null pointer.
static const int64_t* items(const std::optional<opgate::Integers>& list) {
  static const int64_t none = 0;
  return !list ? nullptr : list->empty() ? &none : list->data();
}

static int32_t count(const std::optional<opgate::Integers>& list) {
  return list ? static_cast<int32_t>(list->size()) : 0;
}

static opn_layout layout_of(const std::string& name) {
  return name == "NCHW" ? OPN_NCHW : OPN_NHWC;
}

static opn_index_mode index_mode_of(const std::string& name) {
  return name == "clip" ? OPN_INDEX_CLIP : name == "wrap" ? OPN_INDEX_WRAP : OPN_INDEX_RAISE;
}

static opn_reduction reduction_of(const std::string& name) {
  static const std::map<std::string, opn_reduction> reductions = {
      {"none", OPN_REDUCTION_NONE},
      {"sum", OPN_REDUCTION_SUM},
      {"mean", OPN_REDUCTION_MEAN},
      {"batchmean", OPN_REDUCTION_BATCHMEAN}};
  return reductions.at(name);
}
