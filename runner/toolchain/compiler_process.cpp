#include "toolchain/compiler_process.hpp"

#include "toolchain/pool.hpp"

namespace flagsweep {

void CompilerProcess::start() {
    const std::lock_guard lock(mutex_);
    if (closed_) throw MachineError("the compilers have been stopped");
    if (worker_ && worker_->alive()) return;
    worker_.emplace(std::vector<std::string>{compile_worker_command}, "compiler", Status::compile_error);
    ++starts_;
}

CompileResult CompilerProcess::ask(const CompileJob& order, double timeout_s) {
    start();
    worker_->ask(wire::pack(order));
    return worker_->answer(timeout_s).get<CompileResult>();
}

CompileResult CompilerProcess::run_job(CompileJob order, double timeout_s) {
    const auto began = Clock::now();
    try {
        CompileResult delivery = ask(order, timeout_s);
        if (order.request.source.compiler != Compiler::nvrtc ||
            !may_depend_on_earlier_compilations(order.request.options, delivery.module.ptx))
            return delivery;
        stop();
        return ask(order, timeout_s);
    } catch (const VariantFailure& failure) {
        if (worker_->alive() || failure.status() == Status::timeout || seconds_since(began) > timeout_s / 2)
            throw;
    }
    // The cause may have been a shortcut, an earlier order or a lack of memory. Only a second death counts.
    order.shortcuts = Shortcuts::none;
    return ask(order, timeout_s);
}

void CompilerProcess::stop() {
    const std::lock_guard lock(mutex_);
    worker_.reset();
}

void CompilerProcess::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (worker_) worker_->cancel();
}

std::size_t CompilerProcess::starts() const {
    const std::lock_guard lock(mutex_);
    return starts_;
}

}  // namespace flagsweep
