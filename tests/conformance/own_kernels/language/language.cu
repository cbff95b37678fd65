// Corners of the language, each as a function of one value that is not negative.

template <int (*Function)(int)>
__global__ void apply(int* results, const int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) results[i] = Function(values[i]);
}

__device__ __forceinline__ int count_bits_in_ptx(int value) {
  int count = 0;
  asm("{\n"
      "  .reg .b32 rest, less;\n"
      "  mov.b32 rest, %1;\n"
      "again:\n"
      "  { .reg .pred p; setp.eq.s32 p, rest, 0; @p bra done; }\n"
      "  add.s32 less, rest, -1; and.b32 rest, rest, less;  // drops the lowest bit\n"
      "  add.s32 %0, %0, 1;\n"
      "  bra again;\n"
      "done:\n"
      "}"
      : "+r"(count)
      : "r"(value));
  return count;
}

// Each copy has labels and registers of its own.
__device__ int count_bits(int value) { return 100 * count_bits_in_ptx(value) + count_bits_in_ptx(value / 3); }

struct Tree {
  int leaves;
  short height;
};

// The callee counts in its caller's frame.
__device__ __noinline__ Tree fibonacci_tree(int order, int* calls) {
  ++*calls;
  if (order < 2) return {1, 0};
  int below = 0;
  const Tree left = fibonacci_tree(order - 1, &below), right = fibonacci_tree(order - 2, &below);
  *calls += below;
  return {left.leaves + right.leaves, short(left.height + 1)};
}

__device__ int recurse(int value) {
  int calls = 0;
  const Tree tree = fibonacci_tree(value % 8, &calls);
  return 10000 * calls + 100 * tree.leaves + tree.height;
}

struct Shape {
  __device__ explicit Shape(int length) : side(length) {}
  __device__ virtual int area() const { return side * side; }
  int side;
};

struct Triangle : Shape {
  using Shape::Shape;
  __device__ int area() const override { return side * side / 2; }
};

__device__ int call_virtual(int value) {
  const Shape square(value % 100);
  const Triangle triangle(value % 50);
  const Shape* volatile chosen = value % 3 == 0 ? &square : &triangle;
  return chosen->area();
}

__device__ int scale(int value, double factor) { return int(value * factor); }
__device__ int shift(int value, double offset) { return int(value + offset); }
__device__ int (*operations[])(int, double) = {scale, shift};

__device__ int call_pointer(int value) { return operations[value % 2](value, 2.5); }

// Indices that are only known at run time keep the array in local memory.
__device__ int sort_digits(int value) {
  char counts[10] = {};
  for (; value != 0; value /= 10) ++counts[value % 10];
  for (int digit = 9; digit >= 0; --digit) {
    while (counts[digit]-- != 0) value = 10 * value + digit;
  }
  return value;
}

struct Entry {
  char letter;
  double weight;
  const short* primes;
};

__device__ short primes[6] = {2, 3, 5, 7, -11};
__constant__ Entry entries[] = {{'a', 1.5, primes}, {'b', -4, primes + 2}};
__device__ const char* word = "gpu";

__device__ int look_up(int value) {
  const Entry& entry = entries[value % 2];
  return entry.letter * word[value % 3] + int(2 * entry.weight) * entry.primes[value % 4];
}

struct Node {
  int digit;
  Node* next;
};

// Reverses the digits, by way of the heap.
__device__ int build_list(int value) {
  Node* list = nullptr;
  for (; value != 0; value /= 10) {
    Node* node = static_cast<Node*>(malloc(sizeof(Node)));
    *node = {value % 10, list};
    list = node;
  }
  for (int weight = 1; list != nullptr; weight *= 10) {
    Node* node = list;
    value += weight * node->digit;
    list = node->next;
    free(node);
  }
  return value;
}
