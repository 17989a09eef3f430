import Whittle
import XCTest

/// Runs in a folder with kinds.ptl.
final class BindingTests: XCTestCase {
    func testStateAndElements() throws {
        let model = try Model(path: "kinds.ptl", threads: 2)
        let x = try Value([Float](repeating: 0, count: 2), shape: [2])
        for call: Float in [1, 2, 3] {
            try x.withMutableElements(Float.self) { $0[1] = 10 * call }
            XCTAssertEqual(try model.forward(x).elements(Float.self), [0, 10 * call * call])
        }
        try model.reset()
        XCTAssertEqual(try model.forward(x).elements(Float.self), [0, 30])
        XCTAssertEqual(try model.extraFile("labels.txt"), Array("cat\ndog\n".utf8))
    }

    func testEveryKind() throws {
        let ids = try Value([Int64(1), 1 << 40], shape: [2])
        let inputs = [
            Value(true), Value(41), Value(0.25), Value("café 😀"), Value(list: [ids, ids]),
            Value(dict: [(Value("b"), Value(7))]),
        ]
        let items = try Model(path: "kinds.ptl").run("echo", inputs).items
        XCTAssertEqual(items[0].bool, false)
        XCTAssertEqual(items[1].int, 42)
        XCTAssertEqual(items[2].double, 0.5)
        XCTAssertEqual(items[3].string, "café 😀!")
        XCTAssertEqual(items[4].shape, [2])
        XCTAssertEqual(try items[4].elements(Int64.self), [2, 1 << 41])
        XCTAssertEqual(items[5].keys.map(\.string), ["b"])
        XCTAssertEqual(items[5].items.map(\.int), [7])
        XCTAssertNil(items[6].int)
        XCTAssertEqual(try items[7].elements(Float.self), [0, 1, 2])
        XCTAssertThrowsError(try items[7].withMutableElements(Float.self) { _ in })
    }

    func testErrors() throws {
        XCTAssertThrowsError(try Model(path: "absent.ptl")) { XCTAssertEqual(($0 as? WhittleError)?.code, 9) }
        XCTAssertThrowsError(try Model(path: "kinds.ptl").run("backward", [])) { XCTAssert("\($0)".contains("backward")) }
        XCTAssertThrowsError(try Value([Float(1)], shape: [2, 3]))
        XCTAssertThrowsError(try Value([Float(1)], shape: [1]).elements(Int32.self))
    }
}
