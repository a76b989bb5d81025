// Gives a Verilated model a C interface. Pins are 64-bit words, the lowest first, which on a
// little-endian machine is how Verilator stores a port of any width.

#include <cstdint>
#include <cstring>

#include "Vtop.h"
#include "pins.h" // CLOCK, PIN_WORDS, and the lists INPUTS and OUTPUTS

namespace {

struct Model {
    Model() : top(single_threaded(context)) {}

    static VerilatedContext* single_threaded(VerilatedContext& context) {
        context.threads(1);
        return &context;
    }

    VerilatedContext context;
    Vtop top;
};

#define FITS(pin, offset) static_assert(8 * offset + sizeof top.pin <= 8 * PIN_WORDS, #pin);
#define PUT(pin, offset) FITS(pin, offset) std::memcpy(&top.pin, pins + offset, sizeof top.pin);
#define PUT_INVERTED(pin, offset) FITS(pin, offset) top.pin = !pins[offset];
#define GET(pin, offset) FITS(pin, offset) std::memcpy(pins + offset, &top.pin, sizeof top.pin);

void lower_clock(Vtop& top, const uint64_t* pins) {
    INPUTS
    top.CLOCK = 0;
    top.eval();
}

void read_outputs(Vtop& top, uint64_t* pins) { OUTPUTS }

} // namespace

extern "C" Model* create(uint64_t* pins) {
    Model* model = new Model;
    lower_clock(model->top, pins);
    read_outputs(model->top, pins);
    return model;
}

extern "C" void tick(Model* model, uint64_t* pins) {
    lower_clock(model->top, pins);
    model->top.CLOCK = 1;
    model->top.eval();
    read_outputs(model->top, pins);
}

extern "C" void destroy(Model* model) {
    Verilated::threadContextp(&model->context);
    delete model;
}
