#define rdtsc() __builtin_ia32_rdtsc()
