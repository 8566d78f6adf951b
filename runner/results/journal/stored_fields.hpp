#pragma once

#include "results/journal/records.hpp"

namespace flagsweep {

/// The stored names. They are the format: add to them, and never rename one.
template <typename T, typename Visit>
void visit_stored_fields(T& value, Visit visit) {
    using Plain = std::remove_const_t<T>;
    if constexpr (std::is_same_v<Plain, MathFlags>) {
        for (const MathFlag& flag : math_flags) visit(flag.column.data(), value.*flag.member);
    } else if constexpr (std::is_same_v<Plain, WorstElement>) {
        visit("index", value.index);
        visit("value", value.value);
        visit("reference", value.reference);
    } else if constexpr (std::is_same_v<Plain, ErrorStatistics>) {
        visit("rel_l2_err", value.rel_l2_err);
        visit("max_abs_err", value.max_abs_err);
        visit("max_rel_err", value.max_rel_err);
        visit("max_ulp", value.max_ulp);
        visit("mean_ulp", value.mean_ulp);
        visit("worst", value.worst);
        visit("nonfinite_mismatches", value.nonfinite_mismatches);
        visit("beyond_element_tolerance", value.beyond_element_tolerance);
        visit("ulp_histogram", value.ulp_histogram);
        visit("element_tolerance_used", value.element_tolerance_used);
        visit("witness", value.witness);
        visit("untouched", value.untouched);
    } else if constexpr (std::is_same_v<Plain, Difference>) {
        visit("count", value.count);
        visit("max_ulp", value.max_ulp);
        visit("worst", value.worst);
        visit("rel_l2_err", value.rel_l2_err);
        visit("max_abs_err", value.max_abs_err);
        visit("nonfinite_mismatches", value.nonfinite_mismatches);
        visit("beyond_element_tolerance", value.beyond_element_tolerance);
        visit("element_tolerance_used", value.element_tolerance_used);
        visit("witness", value.witness);
    } else if constexpr (std::is_same_v<Plain, NonFinite>) {
        visit("nans", value.nans);
        visit("infinities", value.infinities);
        visit("first", value.first);
    } else if constexpr (std::is_same_v<Plain, ToleranceUse>) {
        visit("share", value.share);
        visit("limit", value.limit);
        visit("most", value.most);
    } else if constexpr (std::is_same_v<Plain, Diagnosis>) {
        visit("cause", value.cause);
        visit("evidence", value.evidence);
        visit("advice", value.advice);
        visit("file", value.position.file);
        visit("line", value.position.line);
    } else if constexpr (std::is_same_v<Plain, Timing>) {
        visit("median_us", value.median_us);
        visit("noise", value.noise);
        visit("samples", value.samples);
    } else if constexpr (std::is_same_v<Plain, Speedup>) {
        visit("ratio", value.ratio);
        visit("low", value.low);
        visit("high", value.high);
    } else if constexpr (std::is_same_v<Plain, Conditions>) {
        visit("sm_clock_mhz", value.sm_clock_mhz);
        visit("memory_clock_mhz", value.memory_clock_mhz);
        visit("temperature_c", value.temperature_c);
        visit("throttled_by", value.throttled_by);
        visit("shared", value.shared);
        visit("waited_for_host", value.waited_for_host);
    } else if constexpr (std::is_same_v<Plain, Resources>) {
        visit("registers", value.registers);
        visit("shared_bytes", value.shared_bytes);
        visit("local_bytes", value.local_bytes);
    } else if constexpr (std::is_same_v<Plain, Row>) {
        visit("kernel", value.kernel);
        visit("case", value.case_name);
        visit("output", value.output);
        visit("variant", value.variant);
        visit("flags", value.flags);
        visit("compile_with", value.compile_with);
        visit("backend", value.backend);
        visit("device", value.device);
        visit("status", value.status);
        visit("message", value.message);
        visit("code_id", value.code_id);
        visit("result_id", value.result_id);
        visit("deterministic", value.deterministic);
        visit("reference", value.reference);
        visit("error", value.error);
        visit("difference", value.difference);
        visit("timing", value.timing);
        visit("speedup", value.speedup);
        visit("conditions", value.conditions);
        visit("flops", value.flops);
        visit("bytes", value.bytes);
        visit("instructions", value.instructions);
        visit("measured_as", value.measured_as);
        visit("resources", value.resources);
        visit("axes", value.axes);
        visit("elements", value.elements);
        visit("has_tolerance", value.has_tolerance);
        visit("diagnoses", value.diagnoses);
        visit("operations", value.operations);
        visit("inputs", value.inputs);
        visit("subnormals", value.subnormals);
        visit("fault", value.fault);
        visit("type", value.type);
        visit("tolerance", value.tolerance);
        visit("spread", value.spread);
        visit("unlike_file", value.unlike_file);
        visit("nonfinite", value.nonfinite);
        visit("rounding", value.rounding);
        visit("traced", value.traced);
    } else if constexpr (std::is_same_v<Plain, Coverage>) {
        visit("blocks", value.blocks);
        visit("of", value.of);
        visit("obstacle", value.obstacle);
    } else if constexpr (std::is_same_v<Plain, RowsRecord>) {
        visit("key", value.key);
        visit("rows", value.rows);
        visit("timeouts_s", value.timeouts_s);
        visit("program", value.program);
        visit("printed", value.printed);
    } else if constexpr (std::is_same_v<Plain, CaseRecord>) {
        visit("name", value.name);
        visit("inputs", value.inputs);
        visit("keys", value.keys);
        visit("selected", value.selected);
    } else {
        visit("started", value.started);
        visit("config_path", value.config_path);
        visit("config_text", value.config_text);
        visit("settings", value.settings);
        visit("environment", value.environment);
        visit("keys", value.keys);
        visit("cases", value.cases);
        visit("gates", value.gates);
        visit("shard", value.shard);
        visit("fresh_from_line", value.fresh_from_line);
        visit("withdrawn", value.withdrawn);
        visit("late_headers", value.late_headers);
    }
}

}  // namespace flagsweep
