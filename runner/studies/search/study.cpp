#include "studies/search/study.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "cases/toml/plan/choice.hpp"
#include "results/report/files.hpp"
#include "results/report/study_table.hpp"
#include "results/report/terminal.hpp"
#include "studies/search/case_search.hpp"

namespace flagsweep::search {
namespace {

constexpr double usual_budget_s = 10;
constexpr double least_usual_share_s = 1;
/// Without a budget, proofs may take this long together.
constexpr double usual_proof_budget_s = 60;
constexpr std::size_t accounts_for_a_case = 3;

const std::vector<std::pair<std::string, Measure>> measures{
    {"diff_max_ulp", Measure::ulps},           {"diff_max_abs_err", Measure::absolute},
    {"diff_rel_l2_err", Measure::relative_l2}, {"max_ulp", Measure::ulps},
    {"max_abs_err", Measure::absolute},        {"max_rel_err", Measure::relative},
    {"mean_ulp", Measure::mean_ulps},          {"rel_l2_err", Measure::relative_l2}};

/// Why the case cannot be searched; empty if it can.
std::string obstacle_in(const OpenCase& open, const SearchOptions& options) {
    const Case& planned = open.planned();
    if (planned.kernel->files.empty()) return "it has no 'source'";
    if (open.views().empty() && open.scalars().empty())
        return "it has no float input; give an integer or a scalar a 'range'";
    if (options.is_of_difference() && options.variant.empty() && planned.kernel->variants.size() < 2)
        return "it has only the baseline; name another with --variant, or measure the error with --metric "
               "max_ulp";
    if (!options.is_of_difference() && std::ranges::none_of(planned.outputs, can_be_judged))
        return fmt::format(
            "{} needs a reference that follows the inputs: a formula, a BLAS operation, promote or shadow",
            options.metric);
    return "";
}

/// One program of a case, and the variants that have it.
struct Entrant {
    Variant variant;
    std::string code_id;  // empty if it does not build
    std::vector<std::string> same_code;
    bool needs_search = true;
};

struct Result {
    SearchLine line;
    std::string account;
    Score score = 0;
    /// Writes its config in a folder.
    std::function<void(const std::filesystem::path&)> save;
};

bool is_graver(const Result& first, const Result& second) { return first.score > second.score; }

class SearchRun {
public:
    SearchRun(const Config& config, const SearchOptions& options, Session& session,
              std::filesystem::path folder, CsvDialect dialect, const SearchObserver& observer)
        : config_(config),
          options_(options),
          session_(session),
          folder_(std::move(folder)),
          dialect_(dialect),
          observer_(observer) {}

    bool run(const std::vector<const OpenCase*>& cases) {
        std::vector<std::vector<Entrant>> entrants;
        for (const OpenCase* open : cases) {
            if (observer_.is_interrupted) return true;
            observer_.progress(0, "compiling " + open->planned().name);
            entrants.push_back(entrants_of(open->planned()));
            searches_ += std::ranges::count(entrants.back(), true, &Entrant::needs_search);
        }
        started_ = Clock::now();
        for (std::size_t index = 0; index < cases.size() && !observer_.is_interrupted; ++index)
            search_case(*cases[index], entrants[index]);
        if (results_.empty()) return true;
        if (gravest_) gravest_(folder_);
        observer_.show(closing_text());
        return std::ranges::none_of(results_,
                                    [](const Result& result) { return result.line.status == "failed"; });
    }

private:
    std::string code_of(const Case& planned, const Variant& variant) {
        try {
            return code_id(session_.build(planned, variant));
        } catch (const VariantFailure&) {
            return "";
        }
    }

    std::vector<Entrant> entrants_of(const Case& planned) {
        const std::vector<Variant> variants =
            options_.variant.empty()
                ? planned.kernel->variants
                : std::vector{chosen_variant(config_, *planned.kernel, options_.variant)};
        session_.builds().expect({&planned, &planned.baseline()});
        for (const Variant& variant : variants) session_.builds().expect({&planned, &variant});
        const std::string baseline = code_of(planned, planned.baseline());
        std::vector<Entrant> entrants;
        for (const Variant& variant : variants) {
            if (options_.is_of_difference() && variant.label == planned.baseline().label) continue;
            const std::string code = code_of(planned, variant);
            const auto twin = std::ranges::find(entrants, code, &Entrant::code_id);
            if (twin != entrants.end() && !code.empty())
                twin->same_code.push_back(variant.label);
            else
                entrants.push_back(
                    {variant, code, {}, code.empty() || code != baseline || !options_.is_of_difference()});
        }
        return entrants;
    }

    /// What is left is shared among the searches that are left. A proof may take most of the others' time.
    Effort effort_for(std::size_t parts_left) const {
        const auto others = static_cast<double>(searches_ - searched_ - 1);
        const double spent_s = seconds_since(started_);
        const double left_s = std::max(options_.budget_s.value_or(usual_budget_s) - spent_s, 0.0);
        // Learning and checking a large case may overrun, which must not leave the later ones with nothing.
        const double least_s =
            options_.budget_s ? *options_.budget_s / static_cast<double>(2 * searches_) : least_usual_share_s;
        const double share_s = std::max(left_s / (others + 1), least_s) / static_cast<double>(parts_left);
        const double proof_s = options_.budget_s
                                   ? left_s - (others + static_cast<double>(parts_left - 1)) * share_s / 4
                                   : usual_proof_budget_s - spent_s;
        const auto after = [](double seconds) {
            return Clock::now() +
                   std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
        };
        return {options_.seed.value_or(config_.seed), options_.tries, after(share_s),
                after(std::max(proof_s, share_s)), options_.is_random};
    }

    void search_case(const OpenCase& open, const std::vector<Entrant>& entrants) {
        const Case& planned = open.planned();
        const auto space = std::make_shared<const Space>(open, session_.store());
        const Measure measure =
            std::ranges::find(measures, options_.metric, &decltype(measures)::value_type::first)->second;
        CaseSearch search(session_, *space, options_, measure);
        const std::string baseline_code = code_of(planned, planned.baseline());
        std::vector<Result> results;
        for (const Entrant& entrant : entrants) {
            if (observer_.is_interrupted) break;
            const SearchLine line{.kernel = planned.kernel->name,
                                  .case_name = planned.name,
                                  .variant = entrant.variant.label,
                                  .metric = options_.metric,
                                  .seed = std::to_string(options_.seed.value_or(config_.seed)),
                                  .same_code = fmt::to_string(fmt::join(entrant.same_code, ", ")),
                                  .backend = session_.device_info().backend,
                                  .code_id = entrant.code_id,
                                  .baseline_code_id = baseline_code,
                                  .config_id = text_id(config_.text)};
            search_program(search, space, entrant, line, results);
            searched_ += entrant.needs_search ? 1 : 0;
        }
        std::ranges::stable_sort(results, is_graver);
        for (const Result& result : results) {
            const bool is_in_full = !result.account.empty() &&
                                    &result < results.data() + std::min(results.size(), accounts_for_a_case);
            observer_.show(heading_of(result.line) +
                           (is_in_full ? result.account : wrapped(result.line.summary, "  ")) + '\n');
        }
    }

    static std::string heading_of(const SearchLine& line) {
        const auto others = std::ranges::count(line.same_code, ',') + 1;
        return wrapped(fmt::format("{}: {}{}", line.case_name, line.variant,
                                   line.same_code.empty() ? ""
                                                          : fmt::format(" (and {} with the same code)",
                                                                        count_of(others, "variant"))),
                       "", "    ");
    }

    auto saver(const std::shared_ptr<const Space>& space, const Variant& variant, const Image& image,
               const std::vector<long double>& scalars) const {
        std::vector variants{space->planned.baseline()};
        if (variant.label != variants.front().label) variants.push_back(variant);
        return [&config = config_, space, variants, image, scalars](const std::filesystem::path& folder) {
            save_case(config, *space, variants, image, scalars, folder);
        };
    }

    void search_program(CaseSearch& search, const std::shared_ptr<const Space>& space, const Entrant& entrant,
                        SearchLine line, std::vector<Result>& results) {
        if (!entrant.needs_search) {
            line.status = "same_code";
            line.worst = 0;
            line.harm = "none";
            line.summary = fmt::format("It has the machine code of {}, so no input can tell them apart.",
                                       space->planned.baseline().label);
            return keep({line, "", 0,
                         saver(space, entrant.variant, space->start, space->scalar_values(space->scalars))},
                        results);
        }
        try {
            const std::string doing = fmt::format("{}: {}", line.case_name, line.variant);
            const auto tell = [&](double share, const std::string& text) {
                observer_.progress((static_cast<double>(searched_) + share) / static_cast<double>(searches_),
                                   doing + text);
                return !observer_.is_interrupted;
            };
            tell(0, "");
            const Program program = session_.build(space->planned, entrant.variant);
            const std::size_t parts = search.parts();
            for (std::size_t part = 0; part < parts && !observer_.is_interrupted; ++part) {
                const Contest contest = search.contest(part, program);
                Outcome outcome = search.run(
                    part, contest, effort_for(parts - part), [&](double share, const Findings& findings) {
                        const Score best = findings.best[worst].score;
                        return tell((static_cast<double>(part) + share) / static_cast<double>(parts),
                                    best == 0 ? ""
                                              : fmt::format(", {} tries, {}",
                                                            figure(static_cast<double>(findings.tries)),
                                                            score_text(best, contest.measure)));
                    });
                outcome.line = line;
                outcome.was_interrupted = observer_.is_interrupted;
                keep(result_of(contest, outcome, space, entrant.variant), results);
            }
        } catch (const VariantFailure& failure) {
            line.status = "failed";
            line.summary = fmt::format("It could not be searched: {} ({}).", to_string(failure.status()),
                                       failure.what());
            keep({line}, results);
        }
    }

    Result result_of(const Contest& contest, Outcome& outcome, const std::shared_ptr<const Space>& space,
                     const Variant& variant) const {
        SearchLine& line = outcome.line;
        for (const u32 view : contest.lanes.outputs())
            line.outputs += (line.outputs.empty() ? "" : ", ") + space->views[view].name;
        std::string account = describe(contest, outcome);
        const std::filesystem::path own =
            "searches" / std::filesystem::path(short_id(
                             's', chain(chain(chain(digest_of(line.case_name), line.variant), line.outputs),
                                        line.metric)));
        line.config = own / worst_config_name;
        const Exhibit& exhibit = *outcome.exhibits[worst];
        Result result{line, std::move(account),
                      score_of(harm_in(outcome.findings.best[worst].score), exhibit.figure),
                      saver(space, variant, exhibit.image, exhibit.scalars)};
        result.save(folder_ / own);
        const std::vector<MapCell> map = map_of(contest, outcome.findings);
        std::filesystem::remove(folder_ / own / search_map_name);
        if (!map.empty())
            replace_file(folder_ / own / search_map_name, render_csv(search_map_sheet(map), dialect_));
        return result;
    }

    /// Stored at once, so that a search that is killed loses only what it was doing.
    void keep(Result result, std::vector<Result>& of_this_case) {
        auto save = std::exchange(result.save, nullptr);
        if (save && (!gravest_ || is_graver(result, results_.front()))) gravest_ = std::move(save);
        results_.insert(std::ranges::upper_bound(results_, result, is_graver), result);
        of_this_case.push_back(std::move(result));
        std::vector<SearchLine> lines(results_.size());
        std::ranges::transform(results_, lines.begin(), &Result::line);
        store_searches(folder_, std::move(lines), dialect_);
    }

    std::string closing_text() const {
        std::string text = fmt::format("The table is {}\n", search_table_path(folder_).string());
        const SearchLine& line = results_.front().line;
        if (line.config.empty() || line.harm == "none") return text;
        const std::string config = path_for_shell(folder_ / worst_config_name);
        text += fmt::format("To see the worst{} again: flagsweep run {}\n",
                            results_.size() > 1 ? fmt::format(" ({}: {})", line.case_name, line.variant) : "",
                            config);
        if (line.code_id != line.baseline_code_id)
            text += fmt::format("To find its lines: flagsweep blame {} --variant {}\n", config,
                                quoted_for_shell(line.variant));
        return text;
    }

    const Config& config_;
    const SearchOptions& options_;
    Session& session_;
    std::filesystem::path folder_;
    CsvDialect dialect_;
    const SearchObserver& observer_;
    Clock::time_point started_;
    std::size_t searches_ = 0;
    std::size_t searched_ = 0;
    std::vector<Result> results_;  // the gravest first
    std::function<void(const std::filesystem::path&)> gravest_;
};

}  // namespace
}  // namespace flagsweep::search

namespace flagsweep {

std::vector<std::string> search_metrics() {
    std::vector<std::string> names;
    names.reserve(search::measures.size());
    for (const auto& [name, measure] : search::measures) names.push_back(name);
    return names;
}

SearchStudy::SearchStudy(const Config& config, const std::vector<std::string>& kernels, SearchOptions options)
    : config_(config), options_(std::move(options)), plan_(make_plan(config, kernels)) {
    const std::vector<const Case*> cases = chosen_cases(plan_, kernels);
    for (auto first = cases.begin(); first != cases.end();) {
        const Sources& kernel = *(*first)->kernel;
        const auto end = std::find_if(first, cases.end(),
                                      [&](const Case* planned) { return planned->kernel.get() != &kernel; });
        std::ranges::move(OpenCase::all_of(config, {first, end}), std::back_inserter(cases_));
        if (!options_.variant.empty() && !kernel.files.empty() &&
            chosen_variant(config, kernel, options_.variant).label == kernel.variants.front().label &&
            options_.is_of_difference())
            throw InputError(
                fmt::format("'{}' is the baseline; name a variant to compare with it, or measure its error "
                            "with --metric max_ulp",
                            kernel.variants.front().label));
        first = end;
    }
    if (std::ranges::any_of(
            cases_, [&](const OpenCase& open) { return search::obstacle_in(open, options_).empty(); }))
        return;
    const Case& planned = cases_.front().planned();
    throw InputError(planned.kernel->named_at, fmt::format("'{}' cannot be searched: {}", planned.name,
                                                           search::obstacle_in(cases_.front(), options_)));
}

bool SearchStudy::run(const std::string& backend, const std::filesystem::path& folder, CsvDialect dialect,
                      const SearchObserver& observer) const {
    std::error_code absent;
    if (std::filesystem::equivalent(config_.path, folder / search::worst_config_name, absent))
        throw InputError(
            {config_.path},
            "the search would write its result over this config; name another folder with --out");
    std::filesystem::create_directories(folder);
    // With no lines: a table that cannot be read or written must not come to light after the search.
    store_searches(folder, {}, dialect);
    SessionOptions options{backend, config_.run};
    // Enough to tell a kernel's own noise from a flag's effect, when the worst inputs are run again.
    options.settings.determinism_runs = 2;
    options.settings.timing_budget_s = 0;
    Session session(options);
    std::vector<const OpenCase*> cases;
    for (const OpenCase& open : cases_) {
        if (const std::string obstacle = search::obstacle_in(open, options_); !obstacle.empty()) {
            observer.note(fmt::format("'{}' is left out: {}", open.planned().name, obstacle));
            continue;
        }
        session.require_room_for(open.planned());
        cases.push_back(&open);
    }
    const RunRecord about{.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                          .config_path = config_.path,
                          .config_text = config_.text,
                          .settings = config_.settings,
                          .environment = {{"device", session.device_info().name}}};
    const bool all_ended =
        search::SearchRun(config_, options_, session, folder, dialect, observer).run(cases);
    if (write_page_without_run(folder, about))
        observer.show("The report is " + page_path(folder).string() + '\n');
    return all_ended;
}

}  // namespace flagsweep
