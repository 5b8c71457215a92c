// A daemon that reads paths on standard input, one a line, and runs a task graph for each:
//
//            +--> count lines (a parallel loop) --+
//     read --+                                    +--> report
//            +--> find the commonest word --------+
//
// It answers as each graph ends. At the end of its input, or on SIGTERM, it finishes what it has begun; SIGINT cancels
// that.
//
//     c++ -std=c++17 wordcount.cpp $(pkg-config --cflags --libs rootmesh) -o wordcount
//     ls *.txt | ./wordcount
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <rootmesh.hpp>
#include <sstream>
#include <system_error>

namespace {

std::string read_file(const std::string &path) {
    std::ifstream file(path);
    if (!file) throw std::system_error(errno, std::generic_category(), "cannot open it");
    return {std::istreambuf_iterator<char>(file), {}};
}

std::size_t count_lines(const std::string &text) {
    const auto ends_line = [&](std::size_t at) -> std::size_t { return text[at] == '\n'; };
    return rootmesh::Mesh::current().parallel_reduce(0, text.size(), std::size_t{0}, ends_line);
}

std::string commonest_word(rootmesh::Job &job, const std::string &text) {
    std::map<std::string, std::size_t> counts;
    std::istringstream words(text);
    for (std::string word; words >> word && !job.is_cancelled();) counts[word]++;
    const auto rarer = [](const auto &a, const auto &b) { return a.second < b.second; };
    return counts.empty() ? "" : std::max_element(counts.begin(), counts.end(), rarer)->first;
}

std::string report(std::size_t lines, const std::string &word) {
    return std::to_string(lines) + " lines, mostly \"" + word + '"';
}

class Daemon {
public:
    /// The event loop. No thread but this one waits.
    void run(int signals) {
        while (is_open_ || !graphs_.empty()) {
            pollfd ready[] = {
                {is_open_ ? STDIN_FILENO : -1, POLLIN, 0}, {signals, POLLIN, 0}, {finished_.fd(), POLLIN, 0}};
            if (poll(ready, 3, -1) < 0 && errno != EINTR)
                throw std::system_error(errno, std::generic_category(), "poll");
            if (ready[0].revents) handle_input();
            if (ready[1].revents) handle_signal(signals);
            while (const auto tag = finished_.next()) answer(*tag);
        }
    }

private:
    struct Graph {
        std::string path;
        rootmesh::Ticket<std::string> report;
    };

    void start(const std::string &path) {
        const auto text = mesh_.submit(read_file, member_, path).share();
        auto last = when_all(text.then(count_lines, member_), text.then(commonest_word, member_)).then(report, member_);
        finished_.watch(last, ++last_tag_);
        graphs_[last_tag_] = {path, std::move(last)};
    }

    void answer(std::uint64_t tag) {
        const Graph graph = std::move(graphs_.extract(tag).mapped());
        try {
            const std::string line = graph.report.get();
            std::cout << graph.path << ": " << line << std::endl;
        } catch (const std::exception &error) {  // That of whichever job failed, or a rootmesh::Error.
            std::cout << graph.path << ": " << error.what() << std::endl;
        }
    }

    void handle_input() {
        char bytes[4096];
        const ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
        is_open_ = length > 0;
        unread_ += is_open_ ? std::string(bytes, static_cast<std::size_t>(length)) : "\n";
        for (std::size_t end; (end = unread_.find('\n')) != std::string::npos; unread_.erase(0, end + 1)) {
            if (end > 0) start(unread_.substr(0, end));
        }
    }

    void handle_signal(int signals) {
        signalfd_siginfo signal;
        if (read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGINT) group_.cancel();
        is_open_ = false;
    }

    rootmesh::Mesh mesh_;
    rootmesh::Group group_ = mesh_.group();
    rootmesh::Options member_ = rootmesh::Options().group(group_).timeout(std::chrono::minutes(1));
    rootmesh::Queue finished_;
    std::map<std::uint64_t, Graph> graphs_;
    std::uint64_t last_tag_ = 0;
    std::string unread_;
    bool is_open_ = true;
};

}  // namespace

int main() {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigprocmask(SIG_BLOCK, &stops, nullptr);
    try {
        const int signals = signalfd(-1, &stops, SFD_CLOEXEC);
        if (signals < 0) throw std::system_error(errno, std::generic_category(), "signalfd");
        Daemon().run(signals);
    } catch (const std::exception &error) {
        std::cerr << "wordcount: " << error.what() << '\n';
        return 1;
    }
}
