#include "support/fake_genicam.h"

#include <string.h>

typedef struct {
    const char *name;
    unsigned value;
} choice;

/* Codes from the Pixel Format Naming Convention, written out so that they check the daemon's table. */
static const choice formats[] = {
    {"Mono8", 0x01080001},
    {"Mono10", 0x01100003},
    {"Mono12", 0x01100005},
    {"Mono14", 0x01100025},
    {"Mono16", 0x01100007},
    {"Mono10p", 0x010a0046},
    {"Mono12p", 0x010c0047},
    {"Mono10Packed", 0x010c0004},
    {"Mono12Packed", 0x010c0006},
    {"BayerGR8", 0x01080008},
    {"BayerRG8", 0x01080009},
    {"BayerGB8", 0x0108000a},
    {"BayerBG8", 0x0108000b},
    {"BayerRG12", 0x01100011},
    {"BayerRG12p", 0x010c0059},
    {"RGB8", 0x02180014},
    {"BGR8", 0x02180015},
    {"YUV422_8", 0x02100032},
    {0},
};

const GDebugKey gv_fake_habits[] = {
    {"freerun", GV_HABIT_FREERUN},
    {"jumbo", GV_HABIT_JUMBO},
    {"test-packet", GV_HABIT_TEST_PACKET},
    {"rate-limits", GV_HABIT_RATE_LIMITS},
    {"exposure-limits", GV_HABIT_EXPOSURE_LIMITS},
    {"fixed-selector", GV_HABIT_FIXED_SELECTOR},
    {"raw-gain", GV_HABIT_RAW_GAIN},
    {"hex-serial", GV_HABIT_HEX_SERIAL},
    {"automatic", GV_HABIT_AUTOMATIC},
    {"stepped-exposure", GV_HABIT_STEPPED_EXPOSURE},
};

unsigned gv_fake_format_code(const char *name) {
    const choice *format = formats;
    while (format->name && strcmp(format->name, name) != 0)
        format++;
    return format->value;
}

typedef struct {
    GString *nodes, *listed;
    unsigned habits;
} description;

static void add_register(description *xml, const char *name, unsigned address, const char *more) {
    g_string_append_printf(xml->nodes,
                           "<IntReg Name='%sRegister'><Address>%u</Address>%s<Length>4</Length>"
                           "<AccessMode>RW</AccessMode><pPort>Device</pPort><Cachable>NoCache</Cachable>"
                           "<Sign>Unsigned</Sign><Endianess>BigEndian</Endianess></IntReg>\n",
                           name, address, more);
}

static void add_node(description *xml, const char *type, const char *name, const char *content) {
    g_string_append_printf(xml->nodes, "<%s Name='%s'>%s</%s>\n", type, name, content, type);
    g_string_append_printf(xml->listed, "<pFeature>%s</pFeature>", name);
}

static void add_feature(description *xml, const char *type, const char *name, unsigned address,
                        const char *more) {
    g_autofree char *content = g_strdup_printf("%s<pValue>%sRegister</pValue>", more, name);
    add_node(xml, type, name, content);
    add_register(xml, name, address,
                 address == GV_FAKE_SELECTED ? "<pIndex Offset='4'>TestSelectorRegister</pIndex>" : "");
}

static void add_enumeration(description *xml, const char *name, unsigned address, const choice *choices) {
    g_autoptr(GString) entries = g_string_new(nullptr);
    for (; choices->name; choices++)
        g_string_append_printf(entries, "<EnumEntry Name='%s'><Value>%u</Value></EnumEntry>", choices->name,
                               choices->value);
    add_feature(xml, "Enumeration", name, address, entries->str);
}

static void add_string(description *xml, const char *name, unsigned address, int length) {
    g_autofree char *content = g_strdup_printf(
        "<Address>%u</Address><Length>%d</Length><AccessMode>RO</AccessMode><pPort>Device</pPort>", address,
        length);
    add_node(xml, "StringReg", name, content);
}

static void add_geometry(description *xml) {
    /* As on real cameras, the geometry is locked during acquisition. */
    const char *size =
        "<pIsLocked>AcquisitionStartRegister</pIsLocked><Min>1</Min><Max>8192</Max><Unit>px</Unit>";
    const char *read_only = "<ImposedAccessMode>RO</ImposedAccessMode>";
    add_feature(xml, "Integer", "SensorWidth", GV_FAKE_SENSOR_WIDTH, read_only);
    add_feature(xml, "Integer", "SensorHeight", GV_FAKE_SENSOR_HEIGHT, read_only);
    add_feature(xml, "Integer", "Width", GV_FAKE_WIDTH, size);
    add_feature(xml, "Integer", "Height", GV_FAKE_HEIGHT, size);
    add_feature(xml, "Integer", "OffsetX", GV_FAKE_OFFSET_X, "<Min>0</Min><Max>8190</Max><Inc>2</Inc>");
    add_feature(xml, "Integer", "OffsetY", GV_FAKE_OFFSET_Y, "<Min>0</Min><Max>8190</Max><Inc>2</Inc>");
    add_feature(xml, "Integer", "BinningHorizontal", GV_FAKE_BINNING_X, "<Min>1</Min><Max>4</Max>");
    add_feature(xml, "Integer", "BinningVertical", GV_FAKE_BINNING_Y, "<Min>1</Min><Max>4</Max>");
    add_enumeration(xml, "PixelFormat", GV_FAKE_FORMAT, formats);
    add_feature(xml, "Boolean", "ChunkModeActive", GV_FAKE_CHUNKS, "");
    add_register(xml, "Padding", GV_FAKE_PADDING, "");
    g_autofree char *payload = g_strdup_printf(
        "<pVariable Name='W'>Width</pVariable><pVariable Name='H'>Height</pVariable>"
        "<pVariable Name='F'>PixelFormatRegister</pVariable><pVariable Name='P'>PaddingRegister</pVariable>"
        "<pVariable Name='C'>ChunkModeActiveRegister</pVariable>"
        "<Formula>((W * ((F >> 16) &amp; 255) + 7) / 8 + P) * H + C * %d</Formula>",
        GV_FAKE_CHUNK_BYTES);
    add_node(xml, "IntSwissKnife", "PayloadSize", payload);
}

static void add_acquisition(description *xml) {
    add_feature(xml, "Command", "AcquisitionStart", GV_FAKE_ACQUIRING, "<CommandValue>1</CommandValue>");
    add_feature(xml, "Command", "AcquisitionStop", GV_FAKE_ACQUIRING, "<CommandValue>0</CommandValue>");
    add_feature(xml, "Command", "TriggerSoftware", GV_FAKE_TRIGGER, "<CommandValue>1</CommandValue>");
    add_enumeration(xml, "TriggerMode", GV_FAKE_TRIGGER_MODE, (const choice[]){{"Off", 0}, {"On", 1}, {0}});
    add_enumeration(xml, "TriggerSource", GV_FAKE_TRIGGER_SOURCE,
                    (const choice[]){{"Line1", GV_FAKE_LINE},
                                     {"Software", GV_FAKE_SOFTWARE},
                                     {xml->habits & GV_HABIT_FREERUN ? "Freerun" : nullptr, GV_FAKE_FREERUN},
                                     {0}});
    if (xml->habits & GV_HABIT_FREERUN)
        add_enumeration(xml, "TriggerSelector", GV_FAKE_TRIGGER_SELECTOR,
                        (const choice[]){{"FrameStart", 0}, {0}});
    else if (xml->habits & GV_HABIT_FIXED_SELECTOR)
        add_node(xml, "Enumeration", "TriggerSelector",
                 "<ImposedAccessMode>RO</ImposedAccessMode><EnumEntry "
                 "Name='FrameStart'><Value>0</Value></EnumEntry>"
                 "<pValue>Zero</pValue>");
    if (xml->habits & GV_HABIT_TEST_PACKET)
        add_node(xml, "Command", "GevSCPSFireTestPacket",
                 "<pValue>Zero</pValue><CommandValue>1</CommandValue>");
    g_string_append(xml->nodes, "<IntSwissKnife Name='Zero'><Formula>0</Formula></IntSwissKnife>");
}

static void add_timing(description *xml) {
    g_autofree char *exposure = g_strdup_printf(
        "<Description>How long the shutter is "
        "open.</Description><pValue>Exposure</pValue><Min>10</Min>%s<Unit>us</Unit>",
        xml->habits & GV_HABIT_RATE_LIMITS ? "<pMax>PeriodRegister</pMax>" : "<Max>1000000</Max>");
    g_autofree char *rate = g_strdup_printf(
        "<pValue>Rate</pValue><Min>0.1</Min>%s",
        xml->habits & GV_HABIT_EXPOSURE_LIMITS ? "<pMax>FastestRate</pMax>" : "<Max>10000</Max>");
    add_node(xml, "Float", "ExposureTime", exposure);
    add_node(xml, "Float", "AcquisitionFrameRate", rate);
    g_string_append_printf(
        xml->nodes,
        "<Converter Name='Exposure'><FormulaTo>%s</FormulaTo><FormulaFrom>TO</FormulaFrom>"
        "<pValue>ExposureRegister</pValue></Converter>"
        "<Converter Name='Rate'><FormulaTo>1000000.0 / FROM</FormulaTo>"
        "<FormulaFrom>1000000.0 / TO</FormulaFrom><pValue>PeriodRegister</pValue></Converter>"
        "<SwissKnife Name='FastestRate'><pVariable Name='E'>ExposureRegister</pVariable>"
        "<Formula>1000000.0 / E</Formula></SwissKnife>",
        xml->habits & GV_HABIT_STEPPED_EXPOSURE ? "FLOOR(FROM / 30) * 30" : "FROM");
    add_register(xml, "Exposure", GV_FAKE_EXPOSURE_US, "");
    add_register(xml, "Period", GV_FAKE_PERIOD_US, "");
}

static void add_brightness(description *xml) {
    static const choice modes[] = {{"Off", 0}, {"Continuous", 1}, {0}};
    if (xml->habits & GV_HABIT_RAW_GAIN) {
        add_node(xml, "Float", "Gain", "<pIsImplemented>Zero</pIsImplemented><pValue>Zero</pValue>");
        add_node(xml, "Enumeration", "GainAuto",
                 "<pIsImplemented>Zero</pIsImplemented><EnumEntry Name='Off'><Value>1</Value></EnumEntry>"
                 "<pValue>Zero</pValue>");
        add_feature(xml, "Integer", "GainRaw", GV_FAKE_GAIN, "<Min>0</Min><Max>500</Max>");
        return;
    }
    add_feature(xml, "Float", "Gain", GV_FAKE_GAIN, "<Min>0</Min><Max>24</Max><Unit>dB</Unit>");
    if (xml->habits & GV_HABIT_AUTOMATIC) {
        add_enumeration(xml, "ExposureAuto", GV_FAKE_EXPOSURE_AUTO, modes);
        add_enumeration(xml, "GainAuto", GV_FAKE_GAIN_AUTO, modes);
        add_feature(xml, "Boolean", "GammaEnable", GV_FAKE_GAMMA_ENABLE, "");
        add_node(xml, "Float", "Gamma", "<Value>0.8</Value>");
    }
}

/* A selector with a value for each choice, and a feature that does not keep what is written to it. */
static void add_test_features(description *xml) {
    add_enumeration(xml, "TestSelector", GV_FAKE_SELECTOR,
                    (const choice[]){{"First", 0}, {"Second", 1}, {0}});
    add_feature(xml, "Integer", "TestValue", GV_FAKE_SELECTED, "");
    add_node(xml, "Integer", "TestStubborn", "<pValue>Stubborn</pValue><Min>0</Min><Max>100</Max>");
    g_string_append(xml->nodes,
                    "<IntConverter Name='Stubborn'><FormulaTo>0</FormulaTo><FormulaFrom>TO</FormulaFrom>"
                    "<pValue>StubbornRegister</pValue></IntConverter>");
    add_register(xml, "Stubborn", GV_FAKE_SELECTED + 8, "");
}

char *gv_fake_genicam(unsigned habits) {
    g_autoptr(GString) nodes = g_string_new(nullptr);
    g_autoptr(GString) listed = g_string_new(nullptr);
    description xml = {nodes, listed, habits};
    add_string(&xml, "DeviceVendorName", 0x48, 32);
    add_string(&xml, "DeviceModelName", 0x68, 32);
    add_string(&xml, "DeviceSerialNumber", GV_FAKE_SERIAL, 16);
    add_geometry(&xml);
    add_acquisition(&xml);
    add_timing(&xml);
    add_brightness(&xml);
    add_test_features(&xml);
    return g_strdup_printf(
        "<?xml version='1.0' encoding='utf-8'?>\n"
        "<RegisterDescription ModelName='Fake' VendorName='Aravis' SchemaMajorVersion='1' "
        "SchemaMinorVersion='1' SchemaSubMinorVersion='0'>\n"
        "<Category Name='Root'><pFeature>Camera</pFeature></Category>\n"
        "<Category Name='Camera'>%s</Category>\n%s<Port Name='Device'/></RegisterDescription>\n",
        listed->str, nodes->str);
}
