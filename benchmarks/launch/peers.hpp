#pragma once

// The very kernel of the bundle, launched with <<<...>>>.
void launch_increment(unsigned* values, unsigned n, void* stream);
