// `OUT = ggml_silu(g, in(x))` builds a graph on a case's tensors, and computes it into `out`.
#define OUT Output{out, mode == "one_thread" ? 1 : 3}
static ggml_context* const g = ggml_init({1 << 20, nullptr, /*no_alloc=*/true});
static const std::map<std::string, ggml_type> types = {
    {"float32", GGML_TYPE_F32}, {"float16", GGML_TYPE_F16}, {"bfloat16", GGML_TYPE_BF16}, {"int32", GGML_TYPE_I32}};

// ggml lists axes from the last, and strides in bytes. To its kernels, a view is a tensor with other strides.
static ggml_tensor* in(const opgate::Tensor& x, std::optional<ggml_type> packed = {}) {
  if (!x.present) return nullptr;
  int64_t sizes[4] = {1, 1, 1, 1};
  std::copy(x.shape.rbegin(), x.shape.rend(), sizes);
  ggml_tensor* t = ggml_new_tensor(g, packed ? *packed : types.at(x.dtype), 4, sizes);
  for (int i = 0; i < 4 && !x.steps.empty(); ++i) t->nb[i] = i < x.rank() ? x.stride(-1 - i) * ggml_element_size(t) : x.bytes;
  t->data = x.data;
  return t;
}

// Every node and the work buffer get guarded memory, of just the size that ggml asks for.
struct Output {
  opgate::Tensor& out;
  int threads;
  void operator=(ggml_tensor* result) {
    ggml_cgraph* graph = ggml_new_graph(g);
    ggml_build_forward_expand(graph, result);
    for (int i = 0; i < ggml_graph_n_nodes(graph); ++i) {
      ggml_tensor* t = ggml_graph_node(graph, i);
      t->data = t->view_src ? static_cast<char*>(t->view_src->data) + t->view_offs : opgate::scratch(ggml_nbytes(t));
    }
    ggml_cplan plan = ggml_graph_plan(graph, threads, nullptr);
    plan.work_data = opgate::scratch<uint8_t>(plan.work_size);
    if (ggml_graph_compute(graph, &plan) != GGML_STATUS_SUCCESS) throw std::runtime_error("ggml_graph_compute failed");
    out.assign(result->data, ggml_nbytes(result), out.shape);
    ggml_reset(g);
  }
};
