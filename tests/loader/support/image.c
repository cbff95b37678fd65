/* A host image whose every function hands its call to the test program. */
#include <accy/host_abi.h>

int accy_test_forward(const char* symbol, const char* tag, const accy_host_call* call);

/* Tests change the last letter in the file's bytes, to tell images apart. */
static char tag[] = "image-tag-A";

int first(const accy_host_call* call) { return accy_test_forward(__func__, tag, call); }
int second(const accy_host_call* call) { return accy_test_forward(__func__, tag, call); }
int native(const accy_host_call* call) { return accy_test_forward(__func__, tag, call); }
int variable(const accy_host_call* call) { return accy_test_forward(__func__, tag, call); }
