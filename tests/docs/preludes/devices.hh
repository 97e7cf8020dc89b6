#ifdef __CUDACC__
__global__ void my_kernel();
#endif
