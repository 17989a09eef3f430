#include "sizer/document.h"

#include <algorithm>
#include <set>

#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

// Whether the punctuation `c`, after `before`, would start a list, a rule or a
// link that is a bare address.
bool StartsMarkup(std::string_view before, char c, std::string_view after) {
  if (c == '-' || c == '+')
    return before.find_last_not_of(' ') == std::string_view::npos;
  if (c == ':') return after.starts_with("//") && !before.ends_with(' ');
  if (c != '.' && c != ')') return false;
  return before.ends_with("www") ||
         before.find_last_not_of("0123456789 ") == std::string_view::npos;
}

std::string EscapeMarkdown(std::string_view raw) {
  const std::string printable = Printable(std::string(raw));
  const std::string_view text = printable;
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (std::string_view("\\`*_[]<>&|~#!$").find(c) != std::string_view::npos ||
        StartsMarkup(text.substr(0, at), c, text.substr(at + 1))) {
      escaped += '\\';
    }
    escaped += c;
    // GitHub turns "@name" into a mention even when it is escaped.
    if (c == '@') escaped += "&#8203;";
  }
  return escaped;
}

// A code span inside a table's cell.
std::string CodeSpan(std::string_view name) {
  // The fence is the shortest run of backticks that the name does not have.
  // GitHub ignores one that is longer than this.
  constexpr size_t kLongestFence = 80;
  std::set<size_t> runs;
  for (size_t end = 0, start = 0;
       (start = name.find('`', end)) != std::string_view::npos;) {
    end = std::min(name.find_first_not_of('`', start), name.size());
    runs.insert(end - start);
  }
  std::string fence = "`";
  while (runs.contains(fence.size())) fence += '`';
  if (fence.size() > kLongestFence) return EscapeMarkdown(name);
  const char* margin = !runs.empty() || name.empty() ? " " : "";
  std::string span = fence + margin;
  for (const char c : name) {
    // Renderers disagree on whether "\\|" ends the cell, so it is never
    // written.
    if (c == '|') span += span.back() == '\\' ? " \\" : "\\";
    span += c;
  }
  return span + margin + fence;
}

}  // namespace

void Table::AddRow(std::string_view name,
                   std::initializer_list<std::string> figures) {
  names_.push_back(name);
  figures_.insert(figures_.end(), figures);
}

void Document::StartBlock() {
  if (!text_.empty()) text_ += '\n';
  after_table_ = false;
}

void Document::AddHeading(std::string_view text) {
  StartBlock();
  text_ +=
      markdown_ ? "### " + EscapeMarkdown(text) : Printable(std::string(text));
  text_ += '\n';
}

void Document::AddLine(std::string_view text) {
  if (markdown_ || after_table_) StartBlock();
  text_ += markdown_ ? EscapeMarkdown(text) : Printable(std::string(text));
  text_ += '\n';
}

void Document::AppendName(std::string_view name, std::string& text) const {
  if (longest_name_ == 0 || name.size() <= longest_name_) {
    return AppendPrintable(name, text);
  }
  size_t end = longest_name_;
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;  // Inside a character.
  AppendPrintable(name.substr(0, end), text);
  text += "...";
}

std::vector<size_t> Document::FigureWidths(const Table& table) const {
  std::vector<size_t> widths(table.columns_);
  for (size_t i = 0; i < table.figures_.size(); ++i) {
    size_t& width = widths[i % table.columns_];
    width = std::max(width, table.figures_[i].size());
  }
  return widths;
}

void Document::AddFigures(const Table& table, size_t row,
                          const std::vector<size_t>& widths) {
  for (size_t column = 0; column < table.columns_; ++column) {
    const std::string& figure = table.figures_[row * table.columns_ + column];
    text_.append(2 + widths[column] - figure.size(), ' ').append(figure);
  }
}

void Document::AddMarkdownTable(const Table& table, bool names_are_code) {
  for (size_t row = 0; row <= table.names_.size(); ++row) {
    std::string name;
    AppendName(row == 0 ? table.title_ : table.names_[row - 1], name);
    text_.append("| ").append(row > 0 && names_are_code ? CodeSpan(name)
                                                        : name);
    for (size_t column = 0; column < table.columns_; ++column) {
      text_.append(" | ").append(table.figures_[row * table.columns_ + column]);
    }
    text_ += " |\n";
    if (row > 0) continue;
    text_ += "|---|";
    for (size_t column = 0; column < table.columns_; ++column) text_ += "--:|";
    text_ += '\n';
  }
}

void Document::AddTable(const Table& table) {
  if (table.names_.empty()) return;
  StartBlock();
  after_table_ = true;
  if (markdown_) return AddMarkdownTable(table, /*names_are_code=*/true);

  const std::vector<size_t> widths = FigureWidths(table);
  size_t figures_width = 3;
  for (const size_t width : widths) figures_width += 2 + width;
  size_t needed = text_.size() + (1 << 12);
  for (const auto name : table.names_) needed += figures_width + name.size();
  text_.reserve(needed);
  for (size_t row = 0; row <= table.names_.size(); ++row) {
    AddFigures(table, row, widths);
    text_ += "  ";
    AppendName(row == 0 ? table.title_ : table.names_[row - 1], text_);
    text_ += '\n';
  }
}

void Document::AddSummary(const Table& table) {
  StartBlock();
  after_table_ = true;
  if (markdown_) return AddMarkdownTable(table, /*names_are_code=*/false);

  const std::vector<size_t> widths = FigureWidths(table);
  size_t width = table.title_.size();
  for (const auto name : table.names_) width = std::max(width, name.size());
  for (size_t row = 0; row <= table.names_.size(); ++row) {
    const auto name = row == 0 ? table.title_ : table.names_[row - 1];
    text_.append(name).append(width - name.size(), ' ');
    AddFigures(table, row, widths);
    text_.erase(text_.find_last_not_of(' ') + 1).append("\n");
  }
}

}  // namespace whittle::sizer
