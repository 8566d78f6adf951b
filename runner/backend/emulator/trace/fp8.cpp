#include "backend/emulator/trace/rules.hpp"

// A word's shadow has no room for four true values, so a byte carries only a taint.
namespace flagsweep::emulator::trace {
namespace {

struct Quantisation {
    Site site;
    std::vector<Traced> sources;
    Traced result;
};

void run_quantisation(Context& context, const Quantisation& quantisation, Mask lanes) {
    const Taint lost =
        tracer_of(context).note(Mishap::lost, quantisation.site, context, first_lane(lanes),
                                [] { return "a value is rounded to fp8, which has no shadow"; });
    for (const unsigned lane : LanesIn(lanes)) {
        Taint taint = lost;
        for (const Traced& source : quantisation.sources)
            taint = std::max(taint, source.cells(context, lane)[0].taint());
        quantisation.result.set(context, lane, {Cell::of(Shape::none, taint)});
    }
}

}  // namespace

Taint taint_of_byte(const Context& context, const Site& site, unsigned lane, Piece piece) {
    return piece.is_float() ? std::max(piece.taint(), lose_track(context, site, lane)) : piece.taint();
}

void trace_quantisation(Instrumenter& in) {
    Emitter& out = in.out();
    Quantisation quantisation{.site = in.site()};
    for (std::size_t index = 1; index < out.operand_count(); ++index)
        quantisation.sources.push_back(in.source(out.operand(index), out.type()));
    in.execute();
    quantisation.result = in.result(out.operand(0), Type::b16);
    in.emit<run_quantisation>(std::move(quantisation));
}

}  // namespace flagsweep::emulator::trace
