#include "tools/sweep/svg_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace heddle::sweep {
namespace {

// In pixels.
constexpr double letter_width = 7;
constexpr double line_height = 18;
constexpr double top = 44;
constexpr double plot_height = 300;
constexpr double bottom = top + plot_height;

constexpr auto colours = std::to_array({"#2563a8", "#e8871e", "#2e9464", "#b8409a", "#56b4d9",
                                        "#8a5a2b", "#c9b400", "#6a4fc0", "#7f7f7f", "#9cc65a"});
constexpr auto dashes = std::to_array({"none", "7 4", "2 3"});

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    const bool special = c == '<' || c == '>' || c == '&';
    result += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

double width_of(const std::string& text) { return letter_width * static_cast<double>(text.size()); }

// 1, 2 or 5 times a power of ten, so that at most eight steps reach `highest`.
double tick_step(double highest) {
  const double power = std::pow(10, std::floor(std::log10(highest / 8)));
  for (const double factor : {1, 2, 5}) {
    if (8 * factor * power >= highest) return factor * power;
  }
  return 10 * power;
}

bool has_failed(const Speedup& cell) {
  return cell.state == Speedup::State::failed || cell.state == Speedup::State::no_baseline;
}

class Painter {
 public:
  explicit Painter(const Chart& chart) : chart_(chart) {
    double highest = 1;
    for (const Comparison::Row& series : chart.series) {
      legend_width_ = std::max(legend_width_, width_of(series.name));
      for (const Speedup& cell : series.cells) highest = std::max(highest, cell.value);
    }
    step_ = tick_step(highest);
    ticks_ = static_cast<int>(std::floor(highest / step_ + 1e-6)) + 1;
    const auto categories = static_cast<double>(chart.categories.size());
    pitch_ = std::max(480 / categories, bars() ? 7 * series_count() + 14 : 36);
    for (const std::string& name : chart.categories) {
      label_width_ = std::max(label_width_, width_of(name));
    }
    slanted_ = label_width_ > pitch_;
    if (slanted_) left_ = std::max(left_, 0.71 * width_of(chart.categories[0]));
    right_ = left_ + pitch_ * categories;
  }

  std::string paint() {
    text(left_, 24, chart_.title, R"(font-size="15" font-weight="bold")");
    draw_axes();
    for (size_t i = 0; i < chart_.series.size(); ++i) draw_series(i);
    if (any_failed_) {
      cross(right_ + 28, legend_y(chart_.series.size()));
      text(right_ + 46, legend_y(chart_.series.size()) + 4, "failed");
    }
    const double width =
        std::max(right_ + 60 + legend_width_, left_ + 1.4 * width_of(chart_.title));
    const double height = std::max(axis_title_y() + 14, legend_y(chart_.series.size() + 1));
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
        R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" font-size="12">)"
        "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
        width, height, body_);
  }

 private:
  [[nodiscard]] bool bars() const { return chart_.style == Chart::Style::bars; }
  [[nodiscard]] double series_count() const { return static_cast<double>(chart_.series.size()); }
  [[nodiscard]] double x_of(size_t category) const {
    return left_ + pitch_ * (static_cast<double>(category) + 0.5);
  }
  [[nodiscard]] double y_of(double value) const {
    return bottom - plot_height * value / (step_ * ticks_);
  }
  [[nodiscard]] static double legend_y(size_t series) {
    return top + 6 + line_height * static_cast<double>(series);
  }
  [[nodiscard]] double axis_title_y() const {
    return bottom + 2 * line_height + (slanted_ ? 0.71 * label_width_ : 0);
  }

  void text(double x, double y, const std::string& words, const std::string& attributes = "") {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                         escaped(words));
  }

  void path(const std::string& steps, const std::string& attributes) {
    body_ += fmt::format("<path d=\"{}\" {}/>\n", steps, attributes);
  }

  void rule(double y, const std::string& attributes) {
    path(fmt::format("M{:.1f} {:.1f}H{:.1f}", left_, y, right_), attributes);
  }

  void box(double x, double y, double width, double height, const std::string& fill) {
    path(fmt::format("M{0:.1f} {1:.1f}h{2:.1f}v{3:.1f}h-{2:.1f}z", x, y, width, height), fill);
  }

  void cross(double x, double y) {
    any_failed_ = true;
    path(fmt::format("M{:.1f} {:.1f}l8 8m0 -8l-8 8", x - 4, y - 4),
         R"(stroke="#d00000" stroke-width="2")");
  }

  void draw_axes() {
    const auto turned = [](double degrees, double x, double y, const char* anchor) {
      return fmt::format(R"svg(text-anchor="{}" transform="rotate({} {:.1f} {:.1f})")svg", anchor,
                         degrees, x, y);
    };
    for (int tick = 0; tick <= ticks_; ++tick) {
      const double y = y_of(tick * step_);
      rule(y, tick == 0 ? R"(stroke="black")" : R"(stroke="#dddddd")");
      text(left_ - 8, y + 4, fmt::format("{:g}", tick * step_), R"(text-anchor="end")");
    }
    rule(y_of(1), R"(stroke="#555555" stroke-dasharray="4 3")");
    const double middle = top + plot_height / 2;
    text(left_ - 42, middle, "speed-up", turned(-90, left_ - 42, middle, "middle"));
    for (size_t i = 0; i < chart_.categories.size(); ++i) {
      const double y = bottom + 16;
      text(x_of(i), y, chart_.categories[i],
           slanted_ ? turned(-45, x_of(i), y, "end") : R"(text-anchor="middle")");
    }
    text((left_ + right_) / 2, axis_title_y(), chart_.axis, R"(text-anchor="middle")");
  }

  // Once the colours run out, bars grow paler and lines are dashed.
  void draw_series(size_t index) {
    const Comparison::Row& series = chart_.series[index];
    const char* colour = colours[index % colours.size()];
    const size_t round = index / colours.size() % dashes.size();
    const std::string fill = fmt::format(R"(fill="{}" fill-opacity="{:.2f}")", colour,
                                         bars() ? 1 - 0.35 * static_cast<double>(round) : 1);
    const double bar = 0.8 * pitch_ / series_count();
    const double offset = bars() ? bar * (static_cast<double>(index) + 0.5) - 0.4 * pitch_ : 0;
    std::string line = fmt::format("M{:.1f} {:.1f}h24", right_ + 16, legend_y(index));
    for (size_t i = 0; i < series.cells.size(); ++i) {
      const Speedup& cell = series.cells[i];
      const double x = x_of(i) + offset;
      const double y = y_of(cell.value);
      if (has_failed(cell)) cross(x, bottom - 8);
      if (!cell.ok()) continue;
      if (bars()) {
        box(x - bar / 2, y, bar, bottom - y, fill);
      } else {
        box(x - 3, y - 3, 6, 6, fill);
        // The line breaks where a value is missing.
        line += fmt::format("{}{:.1f} {:.1f}", i > 0 && series.cells[i - 1].ok() ? 'L' : 'M', x, y);
      }
    }
    if (bars()) {
      box(right_ + 22, legend_y(index) - 6, 12, 12, fill);
    } else {
      path(line, fmt::format(R"(fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}")",
                             colour, dashes[round]));
    }
    text(right_ + 46, legend_y(index) + 4, series.name);
  }

  const Chart& chart_;
  double left_ = 64;
  double right_ = 0;
  double pitch_ = 0;  // From one category to the next.
  double label_width_ = 0;
  double legend_width_ = width_of("failed");
  double step_ = 0;
  int ticks_ = 0;
  bool slanted_ = false;
  bool any_failed_ = false;
  std::string body_;
};

}  // namespace

std::string to_svg(const Chart& chart) { return Painter(chart).paint(); }

}  // namespace heddle::sweep
