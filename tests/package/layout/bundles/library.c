#include HEADER

accy_status OPEN(accy_bundle** out) { return inner_open_embedded(out); }
