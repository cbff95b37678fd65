/* The calls that a language binding makes, from C. usage: binding_test BUNDLE */
#include <accy/accy.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  printf("line %d: %s; the last error is: %s\n", line, condition, accy_last_error());
  ++failures;
}
#define CHECK(condition) check(condition, #condition, __LINE__)

static int says(const char* phrase) { return strstr(accy_last_error(), phrase) != NULL; }

enum { kSums, kTable, kBias, kRows, kColumns, kScale, kCount };
static const char* const kFamily = "test.row_sums";
static const double kValues[] = {1, 2, 3, 4, 5, 6};

typedef struct Call {
  accy_arg args[kCount];
  accy_shape shapes[kCount];
  int64_t sums_shape[1], table_shape[2];
} Call;

/* Gives only the table. */
static void start(Call* call, int64_t rows, int64_t columns) {
  *call = (Call){.table_shape = {rows, columns}};
  for (int i = 0; i < kCount; ++i) call->args[i].kind = ACCY_ARG_MISSING;
  call->args[kTable] = accy_const_buffer(ACCY_F64, kValues, 0);
  call->args[kBias] = accy_const_buffer(0, NULL, 0);
  call->shapes[kSums].sizes = call->sums_shape;
  call->shapes[kTable] = (accy_shape){.sizes = call->table_shape, .rank = 2};
}

static accy_status infer(const accy_signature* signature, Call* call) {
  return accy_signature_infer(signature, call->args, call->shapes, kCount, NULL);
}

static void test_matching(const accy_bundle* bundle) {
  const accy_entry* entry = NULL;
  accy_named_type table = {"table", ACCY_F64};
  CHECK(accy_bundle_match(bundle, kFamily, NULL, &table, 1, &entry) == ACCY_OK);
  CHECK(strcmp(accy_entry_operation(entry), "dtype=f64") == 0);
  CHECK(accy_bundle_match(bundle, kFamily, NULL, NULL, 0, &entry) == ACCY_OK);
  CHECK(strcmp(accy_entry_target(entry), "row_sums_f32") == 0);
  CHECK(accy_bundle_match(bundle, kFamily, "dtype=f32", &table, 1, &entry) == ACCY_ERROR_ARGUMENT_TYPE);
  CHECK(says("'table' must be a read-only buffer of f32") && says("row_sums_f64 takes that type"));
  const accy_named_type mixed[] = {{"table", ACCY_F32}, {"sums", ACCY_F64}}, misspelt = {"tabel", ACCY_F64};
  CHECK(accy_bundle_match(bundle, kFamily, NULL, mixed, 2, &entry) == ACCY_ERROR_ARGUMENT_TYPE);
  CHECK(says("'sums' must be") && !says("takes that type"));
  CHECK(accy_bundle_match(bundle, kFamily, NULL, &misspelt, 1, &entry) == ACCY_ERROR_USAGE);
  CHECK(says("no argument 'tabel'") && says("'sums', 'table'"));
  table.type = ACCY_I8;
  CHECK(accy_bundle_match(bundle, kFamily, NULL, &table, 1, &entry) == ACCY_ERROR_ARGUMENT_TYPE);
  CHECK(entry == NULL && says("of i8") && !says("takes that type"));
  CHECK(accy_bundle_match(bundle, "test.other", NULL, NULL, 0, &entry) == ACCY_ERROR_NOT_FOUND);
}

static void test_describing(const accy_signature* signature) {
  CHECK(accy_signature_argument_count(signature) == kCount && accy_signature_argument(signature, kCount) == NULL);
  const accy_argument_info* table = accy_signature_argument(signature, kTable);
  CHECK(strcmp(table->name, "table") == 0 && table->type == ACCY_F64 && table->access == ACCY_ACCESS_IN);
  CHECK(table->rank == 2 && !table->optional && accy_signature_argument(signature, kBias)->optional);
  CHECK(accy_signature_argument(signature, kSums)->access == ACCY_ACCESS_OUT);
  CHECK(accy_signature_argument(signature, kRows)->default_value.kind == ACCY_ARG_MISSING);
  const double two = 2;
  const accy_argument_info* scale = accy_signature_argument(signature, kScale);
  CHECK(scale->access == ACCY_ACCESS_SCALAR && scale->default_value.value == accy_scalar(ACCY_F64, &two).value);
  CHECK(strcmp(accy_entry_target(accy_signature_entry(signature, 0)), "row_sums_f64") == 0);
  CHECK(accy_signature_entry(signature, 1) == NULL);
}

static void test_launching(const accy_signature* signature, const accy_kernel* kernel) {
  Call call;
  start(&call, 2, 3);
  CHECK(infer(signature, &call) == ACCY_OK);
  CHECK(call.args[kRows].value == 2 && call.args[kColumns].value == 3);
  CHECK(call.shapes[kColumns].source == kTable && call.shapes[kScale].source == -1);
  CHECK(call.args[kSums].length == 2 && call.shapes[kSums].rank == 1 && call.sums_shape[0] == 2);
  CHECK(accy_launch_on(kernel, call.args, kCount, NULL) == ACCY_ERROR_ARGUMENT_COUNT && says("is missing"));
  double sums[2] = {0};
  call.args[kSums] = accy_buffer(call.args[kSums].type, sums, call.args[kSums].length);
  CHECK(accy_launch_on(kernel, call.args, kCount, NULL) == ACCY_OK);
  CHECK(sums[0] == 12 && sums[1] == 30);
  call.args[kTable].type = ACCY_F32;
  CHECK(accy_launch_on(kernel, call.args, kCount, NULL) == ACCY_ERROR_ARGUMENT_TYPE && says("row_sums_f32 takes"));
}

static void test_inferring(const accy_signature* signature) {
  Call call;
  /* A flat table settles the rows only once the columns have their default. */
  start(&call, 6, 0);
  call.shapes[kTable].rank = 1;
  CHECK(infer(signature, &call) == ACCY_OK && call.args[kRows].value == 6 && call.args[kColumns].value == 1);

  /* With a bias for the rows, it settles the columns. */
  int64_t bias_length = 3;
  for (uint32_t rank = 1; rank <= 2; ++rank) {
    start(&call, rank == 1 ? 6 : 2, 3);
    call.shapes[kTable].rank = rank;
    call.args[kBias] = accy_const_buffer(ACCY_F64, kValues, 0);
    call.shapes[kBias] = (accy_shape){.sizes = &bias_length, .rank = 1};
    const accy_status status = infer(signature, &call);
    if (rank == 1) CHECK(status == ACCY_OK && call.args[kColumns].value == 2);
    if (rank == 2) CHECK(status == ACCY_ERROR_SHAPE && says("'bias' is too large") && says("'table' gives rows = 2"));
  }

  start(&call, 1, 101);
  CHECK(infer(signature, &call) == ACCY_ERROR_OUT_OF_RANGE && says("'columns' is 101"));
  start(&call, 2, 3);
  call.args[kTable].kind = ACCY_ARG_MISSING;
  CHECK(infer(signature, &call) == ACCY_ERROR_ARGUMENT_COUNT && says("missing table (f64), rows (u32)"));
  CHECK(call.sums_shape[0] == -1 && call.args[kColumns].value == 1);
  CHECK(accy_signature_infer(signature, call.args, call.shapes, 2, NULL) == ACCY_ERROR_ARGUMENT_COUNT);
  CHECK(accy_signature_infer(signature, call.args, NULL, kCount, NULL) == ACCY_ERROR_USAGE);
  CHECK(infer(NULL, &call) == ACCY_ERROR_USAGE);
}

int main(int argc, char** argv) {
  accy_bundle* bundle = NULL;
  accy_device* device = NULL;
  accy_signature* signature = NULL;
  accy_kernel* kernel = NULL;
  CHECK(argc == 2 && accy_bundle_open(argv[1], &bundle) == ACCY_OK);
  CHECK(accy_device_open("emulator", NULL, NULL, &device) == ACCY_OK);
  CHECK(accy_signature_open_family(bundle, accy_device_describe(device), kFamily, "dtype=f64", &signature) == ACCY_OK);
  CHECK(accy_kernel_load_family(bundle, device, kFamily, "dtype=f64", 0, &kernel) == ACCY_OK);
  if (failures != 0) return 1;
  test_matching(bundle);
  accy_bundle_close(bundle);
  test_launching(signature, kernel);
  accy_kernel_unload(kernel);
  accy_device_close(device);
  /* The signature alone keeps the bundle alive. */
  test_describing(signature);
  test_inferring(signature);
  accy_signature_close(signature);
  return failures != 0;
}
