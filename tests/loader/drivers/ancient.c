/* A driver from before most of the calls that the loader needs. */
int cuInit(unsigned flags) { return flags != 0; }
