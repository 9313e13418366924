#include "config.h"

#include "unit.h"

TEST(every_status_has_its_own_text)
{
    for (int status = TARN_OK; status <= TARN_ERROR_UNSUPPORTED; status++) {
        for (int other = status + 1; other <= TARN_ERROR_UNSUPPORTED + 1; other++)
            assert_string_not_equal(tarn_status_text((tarn_status)status),
                                    tarn_status_text((tarn_status)other));
    }
    assert_string_equal(tarn_status_text((tarn_status)-1), "unknown status");
}

TEST(the_version_is_the_package_s)
{
    assert_string_equal(tarn_version(), PACKAGE_VERSION);
}
