/* buffers SYSTEM: solves a system that lies on the first OpenCL device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "system.h"

static cl_mem send(cl_context context, double *values, int count) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8 * count, values, NULL);
    CHECK(buffer);
    return buffer;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    System s = read_system(argv[1]);
    cl_platform_id platform;
    cl_device_id device;
    CHECK(!clGetPlatformIDs(1, &platform, NULL));
    CHECK(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    double *found = calloc(s.length, sizeof *found), *expected = calloc(s.length, sizeof *expected);
    cl_mem values = send(context, s.values, s.value_count);
    cl_mem b = send(context, s.b, s.length), x = send(context, found, s.length);

    IlufabBufferSolver *solver;
    IlufabResult result;
    CHECK(ilufab_buffers_analyse(NULL, NULL, s.rows, s.side, s.starts, s.columns, &solver)
          == ILUFAB_STATUS_ANALYSIS_FAILED && !solver);
    CHECK(!ilufab_buffers_analyse(NULL, queue, s.rows, s.side, s.starts, s.columns, &solver));
    CHECK(ilufab_buffers_factorise(solver, b) == ILUFAB_STATUS_PRECONDITIONER_FAILED);
    CHECK(!ilufab_buffers_factorise(solver, values));
    CHECK(!ilufab_buffers_set_goal(solver, 1e-8, 1) && !ilufab_buffers_solve(solver, b, x, &result));
    CHECK(!result.converged && result.iterations == 1 && *ilufab_message());
    CHECK(!ilufab_buffers_set_goal(solver, 1e-8, 500) && !ilufab_buffers_solve(solver, b, x, &result));
    CHECK(result.converged && result.reduction <= 1e-8);
    CHECK(!clEnqueueReadBuffer(queue, x, CL_TRUE, 0, 8 * s.length, found, 0, NULL, NULL));
    CHECK(squared_reduction(s, found) < 1e-12);

    /* The apply is that of a solver on the host. */
    IlufabOptions options = ilufab_default_options();
    options.backend = "reference";
    IlufabSolver *plain;
    CHECK(!ilufab_analyse(&options, s.rows, s.side, s.starts, s.columns, &plain));
    CHECK(!ilufab_factorise(plain, s.values) && !ilufab_apply(plain, s.b, expected));
    CHECK(!ilufab_buffers_apply(solver, b, x));
    CHECK(!clEnqueueReadBuffer(queue, x, CL_TRUE, 0, 8 * s.length, found, 0, NULL, NULL));
    double apart = 0, size = 0;
    for (int i = 0; i < s.length; i++) {
        apart += (found[i] - expected[i]) * (found[i] - expected[i]);
        size += expected[i] * expected[i];
    }
    CHECK(apart < 1e-20 * size);
    ilufab_free(plain);
    ilufab_buffers_free(solver);

    /* The caller's handles are still its own. */
    CHECK(!clReleaseMemObject(values) && !clReleaseMemObject(b) && !clReleaseMemObject(x));
    CHECK(!clFinish(queue) && !clReleaseCommandQueue(queue) && !clReleaseContext(context));
    free(found);
    free(expected);
    free_system(s);
    return 0;
}
