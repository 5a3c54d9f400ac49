// An OpenCL program with the habits of old benchmarks: it checks no error and releases nothing.
//
//   careless_host FILE OPTIONS LAUNCHES ENDING
//
// It launches `k(global int*)` of FILE on four work-items, through two queues in turn, and prints
// the buffer. FILE is source, or a binary if it ends in .o. ENDING is an exit status or `abort`.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_program load(cl_context context, cl_device_id device, const char* path) {
  static char bytes[65536];
  const char* text = bytes;
  FILE* file = fopen(path, "rb");
  const size_t size = fread(bytes, 1, sizeof bytes - 1, file);
  if (strstr(path, ".o") != NULL) {
    return clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char**)&text, NULL,
                                     NULL);
  }
  const size_t with_terminator = size + 1;
  return clCreateProgramWithSource(context, 1, &text, &with_terminator, NULL);
}

int main(int argc, char** argv) {
  if (argc != 5) return EXIT_FAILURE;
  cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
  cl_device_id device = NULL;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), (void*)&device, NULL);
  cl_command_queue queues[2];
  for (int i = 0; i < 2; ++i) {
    queues[i] = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
  }
  cl_program program = load(context, device, argv[1]);
  clBuildProgram(program, 0, NULL, argv[2], NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  int values[4] = {0, 1, 2, 3};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), (void*)&buffer);

  printf("before\n");
  const size_t items = 4;
  cl_ulong total = 0;
  cl_int finished = CL_SUCCESS;
  for (int i = 0; i < atoi(argv[3]); ++i) {
    cl_event event = NULL;
    cl_ulong start = 0;
    cl_ulong end = 0;
    clEnqueueNDRangeKernel(queues[i % 2], kernel, 1, NULL, &items, NULL, 0, NULL, &event);
    clEnqueueBarrier(queues[i % 2]);
    finished = clFinish(queues[i % 2]);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    total += end - start;
  }
  clEnqueueReadBuffer(queues[0], buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("after %d %d %d %d\n", values[0], values[1], values[2], values[3]);
  fprintf(stderr, "clFinish gave %d after %lu ns\n", finished, total);
  if (strcmp(argv[4], "abort") == 0) abort();
  return atoi(argv[4]);
}
