#include "engine/case_runner.hpp"

#include <rapidcheck.h>

#include <cstring>

#include "support/support.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ElementsAre;

Contents floats(const std::vector<float>& values) {
    return {digest_of(std::as_bytes(std::span(values))), [values] {
                Array array(ElementType::f32, {values.size()}, Sharing::with_workers);
                std::ranges::copy(values, array.as<float>().begin());
                return array;
            }};
}

Program program(const std::string& code) { return {{{.ptx = code}}}; }

/// A case that no config and no compiler had a part in: y should be 2 x, and `odd` is every other element of
/// y.
class Engine : public ::testing::Test {
protected:
    Engine() {
        auto twice = std::make_shared<Reference>(
            Reference{.kind = Reference::Kind::formula, .reads = {{"x", 0, ElementType::f32, {4}}}});
        twice->compute = [this](const auto& inputs) {
            ++references_made;
            TrueValues truth = true_values_of(*inputs.at("x"), "twice");
            for (double& value : truth.high.as<double>()) value *= 2;
            return truth;
        };
        planned.buffers = {{.name = "x", .shape = {4}, .initial = floats({1, 2, 3, 4})},
                           {.name = "y", .shape = {4}, .role = Role::out}};
        planned.workload.buffers = {{.name = "x", .bytes = 16},
                                    {.name = "y", .role = Role::out, .bytes = 16}};
        planned.outputs = {{{"y", 1, ElementType::f32, {4}}, {}, twice},
                           {{"odd", 1, ElementType::f32, {2}, 4, 8, 1}}};
    }

    DeviceSetup setup_with(const std::vector<float>& x) {
        const Case changed = with_inputs(planned, {{0, floats(x)}});
        return CaseData(session.store(), changed).setup(changed, false);
    }

    /// The first is the baseline.
    KnownResults known_after(const std::vector<std::string>& codes) {
        CaseRunner runner(session, device, planned);
        for (const std::string& code : codes) runner.measure(program(code), &code == codes.data());
        return runner.known_results();
    }

    std::atomic<int> references_made = 0;
    Case planned;
    Session session{{.backend = "fake"}};
    Device& device = session.devices().front();
};

TEST_F(Engine, JudgesEachOutputAgainstItsReferenceAndTheBaseline) {
    CaseRunner runner(session, device, planned);
    EXPECT_EQ(runner.measure(program("2"), true).outputs[0].judgement.error->max_abs_err, 0);
    const Measurement thrice = runner.measure(program("3"), false);
    EXPECT_EQ(thrice.outputs[0].judgement.error->rel_l2_err, 0.5);
    EXPECT_FALSE(thrice.outputs[1].judgement.error);
    EXPECT_EQ(thrice.outputs[1].judgement.difference->count, 2U);
    EXPECT_THAT(runner.read_output(1)->as<float>().size(), 2U);
    EXPECT_EQ(thrice.timing->median_us, 50);
    EXPECT_DOUBLE_EQ(thrice.speedup->ratio, 2);
    EXPECT_EQ(references_made, 1);
}

TEST_F(Engine, MeasuresHowFarRunsDiffer) {
    const MeasuredOutput output =
        CaseRunner(session, device, planned).measure(program("waver"), true).outputs[0];
    EXPECT_EQ(output.deterministic, false);
    EXPECT_EQ(output.spread, 0.5);
}

TEST_F(Engine, NewInputsCostNeitherAnUploadOfAllNorThePrograms) {
    Device::Loaded twice(device, program("2"));
    device.use(setup_with({1, 2, 3, 4}));
    EXPECT_THAT(twice.run({}).notes, ElementsAre("1 workloads, 1 programs, 0 replaced"));
    device.use(setup_with({10, 20, 30, 40}));
    EXPECT_THAT(twice.run({}).notes, ElementsAre("1 workloads, 1 programs, 1 replaced"));
    EXPECT_THROW(Device::Loaded(device, program("die")).run({}), VariantFailure);
    twice.run({});
    EXPECT_EQ(from_storage(device.read(1), ElementType::f32, {4}, {}).as<float>()[3], 80);
}

TEST_F(Engine, AWorkersDeathCostsOneProgram) {
    CaseRunner runner(session, device, planned);
    runner.measure(program("2"), true);
    EXPECT_EQ(runner.measure(program("die"), false).status, Status::crash);
    const Measurement next = runner.measure(program("4"), false);
    EXPECT_EQ(next.outputs.at(0).judgement.difference->max_abs_err, 8);
    EXPECT_DOUBLE_EQ(next.speedup->ratio, 2);
}

TEST_F(Engine, TheNextCaseTakesOverResultsOnlyBesideTheSameBaseline) {
    const KnownResults known = known_after({"2", "3"});
    ASSERT_TRUE(known.hold_for(planned));
    for (const auto& [baseline, distance] : {std::pair("2", 4), {"5", 8}}) {
        CaseRunner runner(session, device, planned, {}, known);
        runner.measure(program(baseline), true);
        EXPECT_EQ(runner.judge_of(0).baseline == known.outputs[0].baseline, distance == 4);
        EXPECT_EQ(runner.measure(program("3"), false).outputs[0].judgement.difference->max_abs_err, distance);
        EXPECT_EQ(runner.measure(program("7"), false).outputs[0].judgement.difference->max_abs_err,
                  distance == 4 ? 20 : 8);
    }
    CaseRunner runner(session, device, planned, {}, known);
    runner.measure(program("die"), true);
    EXPECT_FALSE(runner.measure(program("3"), false).outputs[0].judgement.difference);
}

TEST_F(Engine, ResultsInDoubtAreNotHandedOn) {
    EXPECT_FALSE(known_after({"2", "waver"}).hold_for(planned));
    EXPECT_FALSE(known_after({"die", "3"}).hold_for(planned));
    EXPECT_FALSE(known_after({"1 and dies when timed", "3"}).hold_for(planned));
}

TEST_F(Engine, ResultsDoNotHoldWhereAnyBasisOfTheirJudgementDiffers) {
    const KnownResults known = known_after({"2"});
    const auto with_reference = [](const Reference& reference) {
        return [=](Case& other) { other.outputs[0].reference = std::make_shared<Reference>(reference); };
    };
    const std::vector<std::function<void(Case&)>> changes{
        [](Case& other) {
            other.buffers[0].initial = floats({1, 2, 3, 5});
        },
        [](Case& other) { other.buffers[1].layout.column_major = true; },
        [](Case& other) { other.buffers[1].role = Role::inout; },
        [](Case& other) {
            other.workload.buffers[1].pointers = {{0, 0}};
        },
        [](Case& other) { other.outputs[1].offset = 0; },
        [](Case& other) { other.outputs[0].tolerance.element = {.atol = 1}; },
        [](Case& other) {
            other.outputs[0].tolerance.limits = {{"max_ulp", 1}};
        },
        [](Case& other) { other.outputs[0].reference = nullptr; },
        [](Case& other) { other.outputs.pop_back(); },
        with_reference({.kind = Reference::Kind::formula, .identity = digest_of("thrice")}),
        with_reference({.kind = Reference::Kind::file}),
        with_reference({.kind = Reference::Kind::promote}),
        with_reference({.kind = Reference::Kind::shadow})};
    for (std::size_t index = 0; index < changes.size(); ++index) {
        Case other = planned;
        other.name = "another block size";
        ASSERT_TRUE(known.hold_for(other));
        changes[index](other);
        EXPECT_FALSE(known.hold_for(other)) << index;
    }
}

TEST_F(Engine, AWorkersDeathAmongManyTurnsCostsOneProgramToo) {
    CaseRunner runner(session, device, planned);
    runner.enter(program("2"), true);
    for (const char* code : {"3", "1 and dies when timed", "waver"}) runner.enter(program(code), false);
    const std::vector<Measurement> found = runner.finish();
    EXPECT_EQ(found.at(1).outputs.at(0).judgement.difference->max_abs_err, 4);
    EXPECT_EQ(found.at(1).outputs.at(0).deterministic, true);
    EXPECT_DOUBLE_EQ(found.at(1).speedup->ratio, 2);
    EXPECT_EQ(found.at(2).status, Status::crash);
    EXPECT_EQ(found.at(3).timing->samples, 7U);
}

TEST(Views, HoldTheirElementsAndNoAddress) {
    EXPECT_TRUE(rc::check([] {
        const std::size_t records = *rc::gen::inRange(1, 9);
        const std::size_t stride = *rc::gen::inRange(8, 40);
        const std::size_t offset = *rc::gen::inRange<std::size_t>(0, stride);
        const std::size_t run = *rc::gen::inRange<std::size_t>(1, stride - offset + 1);
        const std::size_t pointer = *rc::gen::inRange<std::size_t>(0, records * stride - 7);
        const auto whole = std::make_shared<Array>(ElementType::u8, Shape{records * stride});
        for (std::size_t at = 0; at < whole->size(); ++at)
            whole->as<std::uint8_t>()[at] = static_cast<std::uint8_t>(at % 251 + 1);
        Case planned{.buffers = {{.type = ElementType::u8, .shape = whole->shape()}}};
        planned.workload.buffers = {{.pointers = {{pointer, 0}}}};
        const auto part =
            elements_in(whole, {"field", 0, ElementType::u8, {records, run}, offset, stride, run}, planned);
        for (std::size_t index = 0; index < part->size(); ++index) {
            const std::size_t at = index / run * stride + offset + index % run;
            RC_ASSERT(part->as<std::uint8_t>()[index] == (at - pointer < 8 ? 0 : at % 251 + 1));
        }
    }));
}

}  // namespace
}  // namespace flagsweep::test
